//! Chat and the standings, and how often each player may have them.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use wakeline::{PlayerId, Referee, Rules, Wire, plain_text};

use crate::{Archive, Captain, Controls, Notice, Purse, TICK_RATE, Tag, console, crew, harbour};

/// The longest line of chat, in bytes.
pub const MAX_CHAT_BYTES: usize = 160;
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
    /// A line for everyone. One that starts with a slash is an admin's [command](crate::obey).
    Say(#[wire(max_len = MAX_CHAT_BYTES)] String),
    /// It asks for the [`Standings`].
    Standings,
}

/// A line of chat.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Chat {
    /// Who said it. The server's own lines have nobody.
    #[wire(max_len = 32)]
    pub name: Option<String>,
    /// Plain text.
    #[wire(max_len = MAX_CHAT_BYTES)]
    pub text: String,
}

/// One player or bot among the [`Standings`].
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    /// From 1.
    pub place: u32,
    /// Who it is, unless it is a bot.
    pub player: Option<PlayerId>,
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

#[derive(Clone, Copy)]
struct Rate {
    ticks_each: u64,
    burst: u64,
}

/// The tick at which all that was taken so far will have been earned.
#[derive(Clone, Copy, Default)]
struct Allowance(u64);

impl Allowance {
    fn take(&mut self, tick: u64, Rate { ticks_each, burst }: Rate) -> bool {
        let is_allowed = self.0 < tick + ticks_each * (burst - 1) + 1;
        self.0 = if is_allowed { self.0.max(tick) + ticks_each } else { self.0 };
        is_allowed
    }
}

#[derive(Default)]
struct Floor {
    /// Each player's chat, and their standings.
    players: BTreeMap<PlayerId, [Allowance; 2]>,
    all_chat: Allowance,
    /// The whole ranking, and the second in which it was made.
    ranking: Option<(u64, Vec<Standing>)>,
}

/// It belongs to no actor, so the hooks share it.
#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Floor>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Floor> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn register(rules: Rules<Controls>, archive: &Archive) -> Rules<Controls> {
    let (floor, archive) = (Shared::default(), archive.clone());
    let (at_start, at_leave) = (floor.clone(), floor.clone());
    rules
        .message::<Chat>()
        .message::<Standings>()
        .on_start(move |_| *at_start.lock() = Floor::default())
        .on_leave(move |_, player| at_leave.lock().players.remove(&player))
        .on_message(move |world, player, talk| match talk {
            Talk::Say(text) if text.starts_with('/') && world.is_admin(player) => {
                tracing::info!("admin {player} commands {text:?}");
                console::obey(world, &archive, &text)
                    .iter()
                    .take(MAX_ANSWER)
                    .for_each(|line| tell(world, player, line));
                None
            }
            Talk::Say(text) if text.starts_with('/') => {
                world.send_to(player, &Notice("only admins give commands".into())).ok()
            }
            Talk::Say(text) => floor.lock().say(world, player, &text),
            Talk::Standings => floor.lock().list(world, player),
        })
}

/// Says a line as the server. A full outbox costs only the line.
pub(crate) fn announce(world: &mut Referee<Controls>, text: &str) {
    _ = world.send_to_all(&Chat { name: None, text: plain_text(text, MAX_CHAT_BYTES) });
}

/// The same, to one player.
pub(crate) fn tell(world: &mut Referee<Controls>, player: PlayerId, text: &str) {
    _ = world.send_to(player, &Chat { name: None, text: plain_text(text, MAX_CHAT_BYTES) });
}

impl Floor {
    fn say(&mut self, world: &mut Referee<Controls>, player: PlayerId, text: &str) -> Option<()> {
        let (text, tick) =
            (Some(plain_text(text, MAX_CHAT_BYTES)).filter(|text| !text.is_empty())?, world.tick());
        if self.players.entry(player).or_default()[0].take(tick, OWN_CHAT)
            && self.all_chat.take(tick, ALL_CHAT)
        {
            world.send_to_all(&Chat { name: Some(harbour::name_of(world, player)), text }).ok()
        } else {
            world.send_to(player, &Notice("too much is being said; wait a moment".into())).ok()
        }
    }

    fn list(&mut self, world: &mut Referee<Controls>, player: PlayerId) -> Option<()> {
        self.players.entry(player).or_default()[1].take(world.tick(), STANDINGS).then_some(())?;
        let second = world.tick() / TICK_RATE;
        self.ranking.take_if(|(made, _)| *made != second);
        let (_, ranking) = self.ranking.get_or_insert_with(|| (second, rank(world)));
        let is_shown =
            |it: &&Standing| it.place as usize <= MAX_STANDINGS || it.player == Some(player);
        let list = ranking.iter().filter(is_shown).cloned().collect();
        world.send_to(player, &Standings { list, total: ranking.len() as u32 }).ok()
    }
}

fn rank(world: &Referee<Controls>) -> Vec<Standing> {
    let players = world.players().map(|player| Standing {
        place: 0,
        player: Some(player),
        name: harbour::name_of(world, player),
        purse: world
            .actor_of(player)
            .and_then(|actor| world.get(crew::own_boat(world, actor)?).copied()),
        is_away: world.is_away(player),
    });
    let bots = world.with_all(Tag::BOT).filter_map(|bot| {
        let name = world.get::<Captain>(bot)?.name.clone();
        Some(Standing {
            place: 0,
            player: None,
            name,
            purse: world.get(bot).copied(),
            is_away: false,
        })
    });
    let mut all: Vec<_> = players.chain(bots).collect();
    all.sort_by_key(|it| Reverse(it.purse.map(|purse| purse.earned)));
    all.iter_mut().zip(1..).for_each(|(it, place)| it.place = place);
    all
}
