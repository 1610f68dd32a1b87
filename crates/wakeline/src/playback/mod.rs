//! Plays a replay back as the same view that a live game draws.

mod reel;
#[cfg(test)]
mod tests;

use std::{collections::VecDeque, fmt, mem, sync::Arc, time::Duration};

use reel::{Next, Reel};

use crate::{
    client::{
        actor_event::{ActorEvent, Reason},
        controlled::Controlled,
        present::view::{Vantage, View},
    },
    ids::PlayerId,
    input::Input,
    limits::push_bounded,
    replay::{format::RecordedMessage, playhead::Playhead},
    replication::{actor::hash_world, mismatch::Mismatch},
    rules::{Rules, rulebook::Rulebook},
    stored::{error::FileError, tape::KEYFRAME_SECONDS},
    wire::{self, Wire},
    world::{ActorId, World, location::Realm},
};

/// Beyond these the oldest go.
const MAX_MESSAGES: usize = 4096;
const MAX_MESSAGE_BYTES: usize = 16 << 20;
const MAX_EVENTS: usize = 65_536;
const MAX_MISMATCHES: usize = 64;

/// A [recording](crate::Server::record) that is being played back. It gives the same [`View`], messages and actor events
/// that a [`Client`](crate::Client) does, so a game draws it with the same code.
///
/// It has no clock. To pause, do not [`advance`](Self::advance), and for another speed, advance by more or less.
///
/// ```
/// use std::time::Duration;
/// use wakeline::{Replay, Rules, Simulation, Step, Stick, Wire};
///
/// #[derive(Wire, Clone)]
/// struct Tree { age: u32 }
///
/// let rules = Rules::new("wood", 1)
///     .component(|tree: &mut Tree, _: &Step<Stick>| tree.age += 1)
///     .on_start(|world| world.spawn(Tree { age: 0 }));
/// let mut game = Simulation::new(rules.clone(), 7).unwrap();
/// game.record(Some(Duration::MAX));
/// (0..600).for_each(|_| game.tick());
///
/// let mut replay = Replay::open(rules, game.recording().unwrap().to_bytes())?;
/// replay.seek(Duration::from_secs(5))?;
/// assert_eq!(replay.view().iter::<Tree>().next().unwrap().1.age, 301);
/// # Ok::<(), wakeline::FileError>(())
/// ```
pub struct Replay<I> {
    rules: Arc<Rulebook<I>>,
    reel: Reel,
    /// It is at the first tick that does not end before the position.
    playhead: Playhead<I>,
    position: Duration,
    /// The playhead's world a tick earlier, if it `has_previous`.
    previous: World,
    has_previous: bool,
    shown: World,
    /// What was shown last time.
    before: World,
    /// Whether the picture has jumped since then.
    has_jumped: bool,
    followed: Option<PlayerId>,
    messages: VecDeque<RecordedMessage>,
    events: VecDeque<ActorEvent>,
    mismatches: VecDeque<(u64, Mismatch)>,
}

impl<I: Input> Replay<I> {
    /// Opens a replay at its start, following its first player if it has one. It must have been made under the same rules.
    /// One that was [cut short](Self::is_cut_short) plays as far as it goes.
    pub fn open(rules: Rules<I>, file: Vec<u8>) -> Result<Self, FileError> {
        let rules = Rulebook::new(rules)?;
        let mut replay = Self {
            reel: Reel::open(&rules, file)?,
            playhead: Playhead::new(rules.clone()),
            position: Duration::ZERO,
            previous: rules.template.plain_world(),
            has_previous: false,
            shown: rules.template.plain_world(),
            before: rules.template.plain_world(),
            has_jumped: true,
            followed: None,
            messages: VecDeque::new(),
            events: VecDeque::new(),
            mismatches: VecDeque::new(),
            rules,
        };
        replay.seek(Duration::ZERO)?;
        replay.followed = replay.playhead.players.keys().next().copied();
        Ok(replay)
    }

    /// How long it is.
    pub fn duration(&self) -> Duration {
        self.time_of(self.reel.last_tick())
    }

    /// How far from its start it is.
    pub fn position(&self) -> Duration {
        self.position
    }

    /// The position at which one of the recorded world's ticks ends, or the nearest to that.
    pub fn time_of(&self, tick: u64) -> Duration {
        let ticks = tick.min(self.reel.last_tick()).saturating_sub(self.reel.first_tick());
        Duration::from_secs(ticks) / self.rules.timing.tick_rate()
    }

    /// Whether its file ends in the middle of a record, as after a crash.
    pub fn is_cut_short(&self) -> bool {
        self.reel.is_cut_short
    }

    /// Jumps to a position, or to the end. The messages on the way are skipped.
    pub fn seek(&mut self, position: Duration) -> Result<(), FileError> {
        self.position = position.min(self.duration());
        let (tick, _) = self.moment();
        self.reel.wind_to(tick.saturating_sub(1).max(self.reel.first_tick()));
        self.has_jumped = true;
        let outcome = self.play_to(tick, false);
        self.messages.clear();
        outcome
    }

    /// Plays on by so much, or to the end. More than 10 seconds at once is a [seek](Self::seek).
    pub fn advance(&mut self, time: Duration) -> Result<(), FileError> {
        let position = self.position.saturating_add(time).min(self.duration());
        if position - self.position > Duration::from_secs(KEYFRAME_SECONDS) {
            return self.seek(position);
        }
        self.position = position;
        self.play_to(self.moment().0, true)
    }

    /// The players who are in the game at this position, with their names. A client's replay has only its own.
    pub fn players(&self) -> impl Iterator<Item = (PlayerId, &str)> {
        self.playhead.players.iter().map(|(&id, player)| (id, player.name.as_str()))
    }

    /// Makes the view that of a player: with their [`me`](View::me), their instance and the messages to them.
    /// It still has all the actors there, with their secrets, whether or not that player was sent them.
    pub fn follow(&mut self, player: Option<PlayerId>) {
        self.has_jumped |= mem::replace(&mut self.followed, player) != player;
    }

    /// The world to draw, blended between two ticks. An actor keeps its handle for as long as it is in the replay's world.
    pub fn view(&mut self) -> View<'_> {
        let (tick, behind) = self.moment();
        let Self { rules, playhead, previous, shown, before, .. } = self;
        let (world, locator) = (&playhead.world, &rules.locator);
        mem::swap(shown, before);
        shown.copy_from(world);
        if behind > 0.0 && self.has_previous && playhead.clock.tick == tick {
            let (mut jumped, by) = (Vec::new(), locator.blend_by(behind));
            rules.kinds.find_jumps(locator, previous, world, &mut jumped);
            rules
                .kinds
                .drawers()
                .for_each(|drawer| drawer.blend(shown, world, previous, &by, &jumped));
        }

        let player = self.followed.and_then(|player| playhead.players.get(&player));
        let seat = |seat: usize| {
            world.resolve((*player?.seats.get(seat).filter(|_| seat < rules.local_seats)?)?)
        };
        let controlled = Controlled(std::array::from_fn(seat));
        for actor in controlled.actors() {
            shown.set_tag_bits(actor, shown.tag_bits(actor) | rules.controlled_tags);
        }
        if locator.has_instances() && player.is_some() {
            let realm_of = |actor| locator.place(world, actor).realm;
            let mut realms = Vec::from_iter(
                controlled.actors().map(|actor| locator.realm(locator.instance(world, actor))),
            );
            realms.extend(if realms.is_empty() {
                vec![Realm::All, Realm::Open]
            } else {
                vec![Realm::All]
            });
            world
                .actors()
                .filter(|&actor| !realms.contains(&realm_of(actor)))
                .for_each(|actor| _ = shown.destroy(actor));
        }
        self.note_comings_and_goings();

        let clock = self.playhead.clock;
        let vantage =
            Vantage { controlled, player: self.followed, seed: clock.seed, resets: clock.resets };
        View::from_vantage(&self.shown, clock.tick, vantage, self.rules.locator.space())
    }

    /// Takes the effects and the messages of one type that have been played, oldest first. The last 4,096 are kept.
    ///
    /// # Panics
    /// Unless the rules register `M` with [`Rules::message`].
    #[track_caller]
    pub fn take_messages<M: Wire + 'static>(&mut self) -> Vec<M> {
        let wanted = self.rules.messages.id_of::<M>().0 as u64;
        let (taken, kept) =
            mem::take(&mut self.messages).into_iter().partition(|it| it.message_type == wanted);
        self.messages = kept;
        taken.into_iter().filter_map(|message| wire::from_bytes(&message.bytes).ok()).collect()
    }

    /// Takes the oldest news of an actor that came into the [`view`](Self::view) or went from it. The last 65,536 are kept.
    pub fn poll_actor_event(&mut self) -> Option<ActorEvent> {
        self.events.pop_front()
    }

    /// Takes the oldest report that a step has given another result here than it did when it was recorded, with the tick
    /// of the keyframe that showed it. Play goes on from that keyframe. The last 64 are kept.
    pub fn poll_mismatch(&mut self) -> Option<(u64, Mismatch)> {
        self.mismatches.pop_front()
    }

    /// The [`state_hash`](crate::Referee::state_hash) that the recorded world had at the view's tick.
    pub fn state_hash(&self) -> u64 {
        hash_world(&self.rules.kinds, &self.playhead.world)
    }

    /// The first tick that does not end before the position, and by how much of a tick it ends after it.
    fn moment(&self) -> (u64, f32) {
        const SECOND: u128 = 1_000_000_000;
        let scaled = self.position.as_nanos() * u128::from(self.rules.timing.tick_rate());
        let ticks = scaled.div_ceil(SECOND);
        // A position is rounded down to a nanosecond, which must not count as being between two ticks.
        let behind = (ticks * SECOND - scaled).saturating_sub(self.rules.timing.tick_rate().into());
        (self.reel.first_tick() + ticks as u64, behind as f32 / SECOND as f32)
    }

    /// Unless it `goes_on` from the playhead, the reel has been wound to a keyframe.
    fn play_to(&mut self, until: u64, mut goes_on: bool) -> Result<(), FileError> {
        while let Some(next) = self.reel.next(self.playhead.clock.tick, until)? {
            match next {
                Next::Keyframe(keyframe) => {
                    let is_check = mem::replace(&mut goes_on, true)
                        && keyframe.tick == self.playhead.clock.tick;
                    let mismatch = self.playhead.adopt(&keyframe)?;
                    if let Some(mismatch) = mismatch.filter(|_| is_check) {
                        push_bounded(
                            &mut self.mismatches,
                            MAX_MISMATCHES,
                            (keyframe.tick, mismatch),
                        );
                    }
                    self.has_previous &= is_check;
                }
                Next::Tick(tick) => {
                    self.has_previous = self.playhead.clock.tick + 1 == until;
                    if self.has_previous {
                        self.playhead.world.rebase(&mut [
                            &mut self.previous,
                            &mut self.shown,
                            &mut self.before,
                        ]);
                        self.previous.copy_from(&self.playhead.world);
                    }
                    self.playhead.play(&tick)?;
                    let followed = self.followed.map(PlayerId::get);
                    for message in tick.messages {
                        if message
                            .recipients
                            .as_ref()
                            .is_none_or(|all| followed.is_some_and(|it| all.contains(&it)))
                        {
                            self.keep_message(message);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn keep_message(&mut self, message: RecordedMessage) {
        let is_large = message.bytes.len() > MAX_MESSAGE_BYTES / MAX_MESSAGES;
        push_bounded(
            &mut self.messages,
            MAX_MESSAGES,
            RecordedMessage { recipients: None, ..message },
        );
        let mut held =
            if is_large { self.messages.iter().map(|it| it.bytes.len()).sum() } else { 0 };
        while held > MAX_MESSAGE_BYTES
            && let Some(oldest) = self.messages.pop_front()
        {
            held -= oldest.bytes.len();
        }
    }

    fn note_comings_and_goings(&mut self) {
        let has_jumped = mem::take(&mut self.has_jumped);
        let went = |actor: ActorId| {
            let is_gone = !has_jumped && !self.playhead.world.contains(actor);
            ActorEvent::Went(actor, if is_gone { Reason::Destroyed } else { Reason::LeftView })
        };
        let came = |actor| {
            ActorEvent::Came(actor, if has_jumped { Reason::EnteredView } else { Reason::Spawned })
        };
        let gone = self.before.actors_missing_from(&self.shown).into_iter().map(went);
        for event in gone.chain(self.shown.actors_missing_from(&self.before).into_iter().map(came))
        {
            push_bounded(&mut self.events, MAX_EVENTS, event);
        }
    }
}

impl<I> fmt::Debug for Replay<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("position", &self.position).finish_non_exhaustive()
    }
}
