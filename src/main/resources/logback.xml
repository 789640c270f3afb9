<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <!-- A library's exception can quote a request, so only its message line is kept. -->
    <encoder class="ch.qos.logback.classic.encoder.JsonEncoder">
      <withFormattedMessage>true</withFormattedMessage>
      <withMessage>false</withMessage>
      <withArguments>false</withArguments>
      <withThrowable>false</withThrowable>
      <withContext>false</withContext>
      <withSequenceNumber>false</withSequenceNumber>
      <withNanoseconds>false</withNanoseconds>
    </encoder>
  </appender>
  <logger name="planbot" level="INFO"/>
  <logger name="audit" level="INFO"/>
  <!-- These log whole payloads, and Socket Mode's address with its ticket. -->
  <logger name="com.slack.api.bolt.util" level="OFF"/>
  <logger name="com.slack.api.app_backend" level="OFF"/>
  <root level="WARN">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
