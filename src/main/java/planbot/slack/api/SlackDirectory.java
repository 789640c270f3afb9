package planbot.slack.api;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.slack.api.model.Conversation;
import com.slack.api.model.User;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import planbot.service.Caches;
import planbot.service.Directory;
import planbot.warehouse.Threads;

/** People, groups and channels, from Slack and briefly cached. */
public final class SlackDirectory implements Directory {
  /** How long a removal from a group, or a guest joining a channel, can go unnoticed. */
  private static final Duration FRESH_FOR = Duration.ofSeconds(60);

  /**
   * For a channel's other members. One who joins is looked up at once; one who turns guest is rare.
   */
  private static final Duration BYSTANDERS_FOR = Duration.ofHours(1);

  /**
   * users.info allows 100 calls a minute, so a large channel's members come from users.list
   * instead.
   */
  private static final int MOST_SINGLE_LOOKUPS = 25;

  private static final int PAGE = 999;

  private final SlackApi api;
  private final SlackApi.Identity self;
  private final ExecutorService lookups = Threads.pool("directory");
  private final AsyncCache<String, Standing> people;
  private final AsyncCache<String, Set<String>> groups;
  private final AsyncCache<String, Optional<Channel>> channels;
  private final Cache<String, Standing> bystanders;

  /** Where a listing of users stopped at a rate limit, to go on from there. */
  private @Nullable String listingCursor;

  private enum Standing {
    MEMBER,
    OUTSIDER,
    DEACTIVATED
  }

  public SlackDirectory(SlackApi api, SlackApi.Identity self, Clock clock) {
    this.api = api;
    this.self = self;
    people = cache(clock, FRESH_FOR, 20_000).buildAsync();
    groups = cache(clock, FRESH_FOR, 1_000).buildAsync();
    channels = cache(clock, FRESH_FOR, 5_000).buildAsync();
    bystanders = cache(clock, BYSTANDERS_FOR, 250_000).build();
  }

  @Override
  public boolean isFullMember(String person) {
    return Threads.await(() -> person(person)) == Standing.MEMBER;
  }

  @Override
  public boolean isInGroup(String person, String group) {
    return Threads.await(() -> group(group)).contains(person);
  }

  @Override
  public Optional<Channel> channel(String id) {
    return Threads.await(() -> channels.get(id, this::loadChannel));
  }

  @Override
  @SuppressWarnings(
      "FutureReturnValueIgnored") // The check that follows waits for each one that it needs.
  public void prefetch(String person, String channel, Collection<String> groupIds) {
    person(person);
    groupIds.forEach(this::group);
    if (!channel.equals(person)) {
      var unused = channels.get(channel, this::loadChannel);
    }
  }

  /**
   * Makes the bot a member of a public channel, which sharing a file there needs. False where it
   * cannot be one.
   */
  public boolean enter(String id) {
    Optional<Channel> seen = channel(id);
    if (seen.isEmpty() || seen.get().hasBot() || seen.get().isPrivate()) {
      return seen.filter(Channel::hasBot).isPresent();
    }
    try {
      api.call(
          "conversations.join", slack -> slack.conversationsJoin(request -> request.channel(id)));
      Channel before = seen.get();
      channels
          .asMap()
          .computeIfPresent(
              id,
              (key, old) ->
                  old.isDone()
                      ? CompletableFuture.completedFuture(
                          Optional.of(
                              new Channel(
                                  false, false, true, before.hasOutsiders(), before.members())))
                      : old);
      return true;
    } catch (SlackFault fault) {
      if (fault.isTransient()) {
        throw fault;
      }
      return false;
    }
  }

  private CompletableFuture<Standing> person(String id) {
    return people.get(
        id,
        key -> {
          Standing standing =
              orIfMissing(
                  "user_not_found|user_not_visible",
                  Standing.OUTSIDER,
                  () ->
                      standing(
                          api.call(
                                  "users.info",
                                  slack -> slack.usersInfo(request -> request.user(id)))
                              .getUser()));
          bystanders.put(id, standing);
          return standing;
        });
  }

  private CompletableFuture<Set<String>> group(String id) {
    return groups.get(
        id,
        key ->
            orIfMissing(
                "no_such_subteam",
                Set.of(),
                () ->
                    Set.copyOf(
                        api.call(
                                "usergroups.users.list",
                                slack ->
                                    slack.usergroupsUsersList(request -> request.usergroup(id)))
                            .getUsers())));
  }

  private Optional<Channel> loadChannel(String id) {
    CompletableFuture<Set<String>> members =
        CompletableFuture.supplyAsync(() -> members(id), lookups);
    return orIfMissing(
        "channel_not_found",
        Optional.empty(),
        () -> {
          Conversation info =
              api.call(
                      "conversations.info",
                      slack -> slack.conversationsInfo(request -> request.channel(id)))
                  .getChannel();
          Set<String> everyone = Threads.await(() -> members);
          // Any DM that the bot can see is its own, with one person.
          boolean outsiders =
              !info.isIm()
                  && (info.isExtShared() || info.isPendingExtShared() || anyOutsider(everyone));
          return Optional.of(
              new Channel(
                  info.isPrivate() || info.isIm() || info.isMpim(),
                  info.isIm(),
                  info.isMember() || info.isIm(),
                  outsiders,
                  everyone));
        });
  }

  private Set<String> members(String channel) {
    Set<String> members = new HashSet<>();
    String cursor = null;
    do {
      String from = cursor;
      var page =
          api.call(
              "conversations.members",
              slack ->
                  slack.conversationsMembers(
                      request -> request.channel(channel).limit(PAGE).cursor(from)));
      members.addAll(page.getMembers());
      cursor =
          page.getResponseMetadata() == null ? null : page.getResponseMetadata().getNextCursor();
    } while (cursor != null && !cursor.isEmpty());
    return members;
  }

  private boolean anyOutsider(Set<String> members) {
    listEveryoneIfManyUnknown(members);
    List<CompletableFuture<Standing>> standings = new ArrayList<>();
    for (String member : members) {
      Standing known =
          member.equals(self.user()) ? Standing.MEMBER : bystanders.getIfPresent(member);
      standings.add(known == null ? person(member) : CompletableFuture.completedFuture(known));
    }
    return standings.stream()
        .anyMatch(standing -> Threads.await(() -> standing) == Standing.OUTSIDER);
  }

  private void listEveryoneIfManyUnknown(Set<String> members) {
    BooleanSupplier manyUnknown =
        () ->
            members.stream().filter(member -> bystanders.getIfPresent(member) == null).count()
                > MOST_SINGLE_LOOKUPS;
    if (!manyUnknown.getAsBoolean()) {
      return;
    }
    synchronized (this) {
      while (manyUnknown.getAsBoolean()) {
        var page =
            api.call(
                "users.list",
                slack -> slack.usersList(request -> request.limit(PAGE).cursor(listingCursor)));
        page.getMembers().forEach(user -> bystanders.put(user.getId(), standing(user)));
        String next =
            page.getResponseMetadata() == null ? null : page.getResponseMetadata().getNextCursor();
        listingCursor = next == null || next.isEmpty() ? null : next;
        if (listingCursor == null) {
          return;
        }
      }
    }
  }

  private Standing standing(User user) {
    if (user.isDeleted()) {
      return Standing.DEACTIVATED;
    }
    boolean sameOrganisation =
        self.team().equals(user.getTeamId())
            || (self.enterprise() != null
                && user.getEnterpriseUser() != null
                && self.enterprise().equals(user.getEnterpriseUser().getEnterpriseId()));
    return sameOrganisation
            && !user.isRestricted()
            && !user.isUltraRestricted()
            && !user.isStranger()
        ? Standing.MEMBER
        : Standing.OUTSIDER;
  }

  private static <T> T orIfMissing(String codes, T missing, Supplier<T> lookup) {
    try {
      return lookup.get();
    } catch (SlackFault fault) {
      if (fault.code().matches(codes)) {
        return missing;
      }
      throw fault;
    }
  }

  private Caffeine<Object, Object> cache(Clock clock, Duration life, int size) {
    return Caches.timedBy(clock).executor(lookups).expireAfterWrite(life).maximumSize(size);
  }
}
