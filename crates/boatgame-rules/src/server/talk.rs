//! Passes on chat and answers requests for the standings, at rates that keep one player from flooding the rest.

use std::{cmp::Reverse, collections::BTreeMap};

use wakeline::{NetId, PlayerId, Referee, Rules, Wire, plain_text};

use crate::{
    actors::{
        TICK_RATE,
        boarding::{boat_of_player, captain_of, crew_of, vessel_of},
        captain::{Captain, Purse},
        controls::Controls,
    },
    server::{
        bots::sailor::Sailor,
        console,
        notices::{self, Chat, MAX_CHAT_BYTES},
        rate::{Rate, RateLimiter},
        spawn,
    },
};

/// The lines of an answer to an admin.
const MAX_ANSWER: usize = 30;
const MAX_STANDINGS: usize = 100;
/// One player's lines, everyone's lines, and one player's standings.
const OWN_CHAT: Rate = Rate { ticks_each: 2 * TICK_RATE, burst: 4 };
const ALL_CHAT: Rate = Rate { ticks_each: TICK_RATE / 10, burst: 20 };
const STANDINGS: Rate = Rate { ticks_each: TICK_RATE, burst: 2 };

/// What a client sends.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub enum Talk {
    /// A line for everyone. One that starts with a slash is an admin's [command](console::run_command).
    Say(#[wire(max_len = MAX_CHAT_BYTES)] String),
    /// A line for one's crew alone.
    SayToCrew(#[wire(max_len = MAX_CHAT_BYTES)] String),
    /// It asks for the [`Standings`].
    Standings,
}

/// One player or bot among the [`Standings`].
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    /// From 1.
    pub place: u32,
    /// Who it is, unless it is a bot.
    pub player: Option<PlayerId>,
    /// Their boat, by which to invite them.
    pub boat: Option<NetId>,
    /// Their name.
    #[wire(max_len = 32)]
    pub name: String,
    /// Their boat's money. A spectator has none.
    pub purse: Option<Purse>,
    /// Whether their connection has dropped.
    pub is_away: bool,
}

/// Everyone in the game, by earnings: the first hundred, and the one who asked.
#[derive(Wire, Clone, Debug, Default, PartialEq, Eq)]
pub struct Standings {
    /// Best first.
    #[wire(max_len = MAX_STANDINGS + 1)]
    pub list: Vec<Standing>,
    /// How many there are in all.
    pub total: u32,
}

#[derive(Default)]
struct PlayerLimits {
    chat: RateLimiter,
    standings: RateLimiter,
}

/// A resource: how much has been said and asked for lately.
#[derive(Default)]
struct TalkState {
    players: BTreeMap<PlayerId, PlayerLimits>,
    all_chat: RateLimiter,
    /// The whole ranking, and the second in which it was made.
    ranking: Option<(u64, Vec<Standing>)>,
}

pub(crate) fn register(rules: Rules<Controls>) -> Rules<Controls> {
    rules
        .message::<Chat>()
        .message::<Standings>()
        .resource(TalkState::default)
        // A reset of the world runs the start hooks again, and leaves resources as they are.
        .on_start(|world| *world.resource_mut() = TalkState::default())
        .on_leave(|world, player| world.resource_mut::<TalkState>().players.remove(&player))
        .on_message(answer)
        .message_limit::<Talk>(MAX_CHAT_BYTES + 8)
}

fn answer(world: &mut Referee<Controls>, player: PlayerId, talk: Talk) {
    match talk {
        Talk::Say(text) | Talk::SayToCrew(text) if text.starts_with('/') => {
            command(world, player, &text)
        }
        Talk::Say(text) => say(world, player, &text, false),
        Talk::SayToCrew(text) => say(world, player, &text, true),
        Talk::Standings => world.with_resource(|world, state| send_standings(world, state, player)),
    }
}

fn command(world: &mut Referee<Controls>, player: PlayerId, text: &str) {
    if !world.is_admin(player) {
        notices::refuse(world, player, "only admins give commands");
        return;
    }
    // Operators may filter the log by this target, so it does not follow the module's path.
    tracing::info!(target: "boatgame_rules::talk", "admin {player} commands {text:?}");
    for line in console::run_command(world, text).iter().take(MAX_ANSWER) {
        notices::tell(world, player, line);
    }
}

fn say(world: &mut Referee<Controls>, player: PlayerId, text: &str, is_for_crew: bool) {
    let text = plain_text(text, MAX_CHAT_BYTES);
    if text.is_empty() {
        return;
    }
    let tick = world.tick();
    let state = world.resource_mut::<TalkState>();
    if state.players.entry(player).or_default().chat.take(tick, OWN_CHAT)
        && (is_for_crew || state.all_chat.take(tick, ALL_CHAT))
    {
        let line = Chat { name: Some(spawn::name_of(world, player)), text, is_for_crew };
        // A full outbox costs only the line.
        if is_for_crew {
            for listener in shipmates(world, player) {
                _ = world.send_to(listener, &line);
            }
        } else {
            _ = world.send_to_all(&line);
        }
    } else {
        notices::refuse(world, player, "too much is being said; wait a moment");
    }
}

/// The players in a player's crew, which is at least that player.
fn shipmates(world: &Referee<Controls>, player: PlayerId) -> Vec<PlayerId> {
    let Some(own) = boat_of_player(world, player) else { return vec![player] };
    let crew = crew_of(world, vessel_of(world, own));
    crew.into_iter().filter_map(|member| captain_of(world, member)).collect()
}

fn send_standings(world: &mut Referee<Controls>, state: &mut TalkState, player: PlayerId) {
    if !state.players.entry(player).or_default().standings.take(world.tick(), STANDINGS) {
        return;
    }
    let second = world.tick() / TICK_RATE;
    if state.ranking.as_ref().is_some_and(|(made, _)| *made != second) {
        state.ranking = None;
    }
    let (_, ranking) = state.ranking.get_or_insert_with(|| (second, rank(world)));
    let is_shown = |it: &&Standing| it.place as usize <= MAX_STANDINGS || it.player == Some(player);
    let list = ranking.iter().filter(is_shown).cloned().collect();
    // If the outbox is full, the client asks again.
    _ = world.send_to(player, &Standings { list, total: ranking.len() as u32 });
}

fn rank(world: &Referee<Controls>) -> Vec<Standing> {
    let players = world.players().map(|player| Standing {
        place: 0,
        player: Some(player),
        name: spawn::name_of(world, player),
        boat: boat_of_player(world, player).and_then(|boat| world.net_id(boat)),
        purse: boat_of_player(world, player).and_then(|boat| world.get(boat).copied()),
        is_away: world.is_away(player),
    });
    let bots = world.iter::<Sailor>().filter_map(|(bot, _)| {
        let name = world.get::<Captain>(bot)?.name.clone();
        Some(Standing {
            place: 0,
            player: None,
            boat: world.net_id(bot),
            name,
            purse: world.get(bot).copied(),
            is_away: false,
        })
    });
    let mut all: Vec<_> = players.chain(bots).collect();
    all.sort_by_key(|it| Reverse(it.purse.map(|purse| purse.earned)));
    for (standing, place) in all.iter_mut().zip(1..) {
        standing.place = place;
    }
    all
}
