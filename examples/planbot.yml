# Copy to planbot.yml and fill in. docs/configuration.md lists every setting.
connections:
  prod:
    type: bigquery
    project: my-project
    locations: [US]
    # Channel, user group and user ids, or `everyone` for all full members.
    allow: [everyone]
