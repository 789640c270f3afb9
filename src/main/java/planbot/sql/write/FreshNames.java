package planbot.sql.write;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import planbot.sql.Names;
import planbot.sql.Script;
import planbot.sql.parse.Keywords;
import planbot.sql.parse.Lexer;
import planbot.sql.parse.Token;

/** Names that neither the statement nor a known column of its tables has. */
final class FreshNames {
  /** Redshift takes 127 bytes, but a reviewer reads far fewer. */
  private static final int LONGEST = 48;

  private final Script script;
  private final Set<String> given = new HashSet<>();
  private final Map<String, Integer> nextSuffix = new HashMap<>();

  /** Every word of a statement and its views, worked out once for all its rewrites. */
  private record Taken(Set<String> names) {
    static Taken in(Script statement) {
      Set<String> names = new HashSet<>();
      for (Script script : statement.withViews()) {
        Lexer.stream(script.text(), script.dialect())
            .filter(Token::isName)
            .map(token -> token.key().isEmpty() ? token.text() : token.key())
            .distinct()
            .forEach(name -> names.add(Names.last(Names.unquote(name).toLowerCase(Locale.ROOT))));
        script.tables().stream()
            .flatMap(source -> Stream.ofNullable(source.definition()))
            .distinct()
            .forEach(table -> table.columns().forEach(column -> names.add(column.name())));
      }
      return new Taken(names);
    }
  }

  FreshNames(Script script) {
    this.script = script;
  }

  String next(String stem) {
    String plain =
        stem.toLowerCase(Locale.ROOT)
            .replaceAll("[^a-z0-9]+", "_")
            .replaceAll("^_?(dbt_cte_)?[\\d_]*|_$", "");
    String base = plain.isEmpty() ? "part" : shortened(plain);
    Set<String> taken = script.memory(Taken.class, () -> Taken.in(script)).names();
    String name = base;
    int suffix = nextSuffix.getOrDefault(base, 2);
    for (;
        taken.contains(name)
            || Keywords.isReserved(name.toUpperCase(Locale.ROOT), script.dialect())
            || !given.add(name);
        suffix++) {
      name = base + "_" + suffix;
    }
    nextSuffix.put(base, suffix);
    return name;
  }

  /** Words go from before the last, which says what the thing is. */
  private static String shortened(String name) {
    int last = name.lastIndexOf('_');
    int kept = name.lastIndexOf('_', LONGEST - (name.length() - last));
    return name.length() <= LONGEST
        ? name
        : kept > 0 ? name.substring(0, kept) + name.substring(last) : name.substring(0, LONGEST);
  }

  FreshNames copy() {
    FreshNames copy = new FreshNames(script);
    copy.addAll(this);
    return copy;
  }

  void addAll(FreshNames other) {
    given.addAll(other.given);
  }
}
