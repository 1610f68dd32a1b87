//! The confirmed world: each frame replayed on what the client sees, to the same bits as the server's. It owns nothing
//! that is drawn or guessed, and reports what happens to a [`Sink`].

mod bulk;
mod confirmed;
mod hashes;
mod health;
mod ledger;
pub(crate) mod loose;
mod ops;
mod script;
mod seats;
pub(super) mod sink;
mod stale;

use std::sync::Arc;

use bulk::Bulk;
use confirmed::Confirmed;
use hashes::Hashes;
use health::Health;
use ledger::Ledger;
use loose::LooseActors;
use ops::{Checksum, Operations, check_ground_size};
use script::Events;
use seats::Seats;
use sink::Sink;
use stale::Stale;

use super::{actor_event::Reason, controlled::Controlled, notes::FrameNote, stats::ClientStats};
use crate::{
    client::link::Loading,
    grid::Cell,
    ids::{NetId, PlayerId},
    input::Input,
    protocol::{
        channel::Message,
        frame::{
            self, Fresh, Header,
            codebook::Codebook,
            ops::{Watched, read_ops},
        },
    },
    replication::{
        actor::remove_secrets, audience::Audience, history::History, mismatch::Mismatch,
    },
    rules::rulebook::Rulebook,
    wire::{BitReader, DecodeError, Wire},
    world::{ActorId, World, location::Realm},
};

/// What the server has said about this client's own player.
#[derive(Clone, Copy, Default)]
pub(super) struct Standing {
    pub(super) player: Option<PlayerId>,
    pub(super) controlled: Controlled<NetId>,
    pub(super) is_admin: bool,
    /// How many of the player's commands the confirmed world includes.
    pub(super) commands: u64,
    /// How often the world has been reset.
    pub(super) resets: u32,
    pub(super) loading: Option<Loading>,
}

pub(super) struct Replica<I> {
    rules: Arc<Rulebook<I>>,
    confirmed: Confirmed<I>,
    /// Each fresh frame brings its own.
    book: Option<Codebook>,
    seats: Seats,
    loose: LooseActors,
    bulk: Bulk,
    /// Whether the last frame withheld an actor, so that its steps were not run.
    has_withheld: bool,
    stale: Stale,
    hashes: Hashes,
    health: Health,
    pub(super) ledger: Ledger,
    standing: Standing,
    /// A handle that finds nothing.
    nobody: ActorId,
    frames: u64,
    /// How many checksums have said that no actor or chunk was still to come.
    whole_checksums: u64,
}

impl<I: Input> Replica<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>) -> Self {
        let mut confirmed = Confirmed::new(&rules);
        Self {
            ledger: Ledger::new(&rules),
            rules,
            nobody: confirmed.world.reserve(),
            confirmed,
            book: None,
            seats: Seats::default(),
            loose: LooseActors::default(),
            stale: Stale::default(),
            bulk: Bulk::default(),
            has_withheld: false,
            hashes: Hashes::default(),
            health: Health::default(),
            standing: Standing::default(),
            frames: 0,
            whole_checksums: 0,
        }
    }

    pub(super) fn world(&self) -> &World {
        &self.confirmed.world
    }

    pub(super) fn tick(&self) -> u64 {
        self.confirmed.tick()
    }

    pub(super) fn seed(&self) -> u64 {
        self.confirmed.seed()
    }

    pub(super) fn history(&self) -> &History {
        self.confirmed.history()
    }

    pub(super) fn loose(&self) -> &LooseActors {
        &self.loose
    }

    /// Whether an actor is drawn from the [history](Self::history). It may be one that has gone.
    pub(super) fn is_late(&self, actor: ActorId) -> bool {
        self.confirmed.is_late(actor, &self.loose)
    }

    /// Whether an actor is of a sort that is drawn from the history, unless it is the player's own or is not exact.
    pub(super) fn can_be_late(&self, net_id: NetId) -> bool {
        self.world().resolve(net_id).is_some_and(|actor| self.history().life(actor).is_some())
    }

    /// For an actor that is drawn from the history: the first tick that has it.
    pub(super) fn late_since(&self, net_id: NetId) -> Option<u64> {
        let gone = || {
            self.history().lives().find(|(_, life)| life.end.is_some_and(|(_, id)| id == net_id))
        };
        let actor = self.world().resolve(net_id).or_else(|| Some(gone()?.0))?;
        self.history().life(actor).filter(|_| self.is_late(actor)).map(|life| life.first)
    }

    pub(super) fn note(&self, is_replayed: bool) -> FrameNote {
        let world = self.world();
        let actor = |actor| Some((world.net_id(actor)?, actor, !self.loose.is_coarse(actor)));
        let mut actors: Vec<_> = world.actors().filter_map(actor).collect();
        actors.sort_unstable();
        let (scopes, controlled) = (self.seats.exact_scopes().collect(), self.standing.controlled);
        let is_replayed = is_replayed && !self.has_withheld;
        FrameNote {
            tick: self.tick(),
            is_replayed,
            stale: self.stale.actors().filter_map(|actor| world.net_id(actor)).collect(),
            scopes,
            actors,
            controlled,
            player: self.standing.player,
        }
    }

    pub(super) fn standing(&self) -> Standing {
        self.standing
    }

    /// How many frames have been applied, so that prediction knows when to start over.
    pub(super) fn frames(&self) -> u64 {
        self.frames
    }

    pub(super) fn whole_checksums(&self) -> u64 {
        self.whole_checksums
    }

    pub(super) fn controlled(&self) -> Controlled<ActorId> {
        self.standing.controlled.filter_map(|actor| self.world().resolve(actor))
    }

    pub(super) fn watches(&self, realm: Realm) -> bool {
        self.seats.watches(realm)
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = Cell> {
        self.seats.cells()
    }

    pub(super) fn receive_piece(&mut self, piece: &Message) -> Result<(), DecodeError> {
        self.bulk.parcels.receive(piece)
    }

    pub(super) fn take_mismatch(&mut self) -> Option<Mismatch> {
        self.health.take_mismatch()
    }

    /// A handle that no actor gets, until the sink gives it to one or it is released.
    pub(super) fn reserve_handle(&mut self) -> ActorId {
        self.confirmed.world.reserve()
    }

    pub(super) fn release_handle(&mut self, reserved: ActorId) {
        self.confirmed.world.release(reserved);
    }

    /// See [`World::rebase`].
    pub(super) fn rebase(&mut self, copies: &mut [&mut World]) {
        self.hashes.note_changes(&self.confirmed.world);
        self.confirmed.world.rebase(copies);
    }

    /// Says whether the frame followed on from the one before.
    pub(super) fn apply(
        &mut self,
        frame: &[u8],
        stats: &mut ClientStats,
        sink: &mut impl Sink,
    ) -> Result<bool, DecodeError> {
        let reader = &mut BitReader::new(frame);
        let (resets_before, earlier_tick) = (self.standing.resets, self.tick());
        self.frames += 1;
        let header = Header::decode(reader)?;
        let is_fresh = matches!(header, Header::Fresh(_));

        let followed = self.seats.followed().iter().filter_map(|&actor| self.world().net_id(actor));
        let own = self.standing.controlled.actors().filter(|&id| {
            self.world().resolve(id).is_none_or(|actor| !self.loose.is_coarse(actor))
        });
        let stepped = followed.chain(own).collect();
        match &header {
            Header::Fresh(fresh) => {
                stats.restarts += u64::from(fresh.is_restart);
                self.start_afresh(fresh);
            }
            Header::Plain => self.replay(false, reader, stats, sink)?,
            Header::Ungrouped => self.replay(true, reader, stats, sink)?,
        }
        let checksum = self.apply_ops((earlier_tick, stepped), reader, stats, sink)?;
        self.bulk.earlier_ground = None;
        frame::read_padding(reader)?;
        check_ground_size(self.world())?;
        let is_reset = self.standing.resets != resets_before;
        if is_fresh && !is_reset {
            self.keep_unseated(sink);
        }
        let has_named_all = match &checksum {
            Some(Checksum::Whole(_)) => true,
            Some(Checksum::Part(part)) => part.has_named_all,
            None => false,
        };
        let lacks_ground = matches!(&checksum, Some(Checksum::Part(part)) if !part.has_ground);
        self.whole_checksums += u64::from(has_named_all && !lacks_ground);
        let steps = |actor| self.rules.kinds.steps(&self.confirmed.world, actor);
        let stale = self.stale.take_gone(
            has_named_all || is_reset,
            self.confirmed.tick(),
            self.rules.timing,
            steps,
        );
        let why_gone = if is_reset { Reason::Destroyed } else { Reason::LeftView };
        for actor in self.seats.take_unseated().chain(stale) {
            self.confirmed.remove(actor, why_gone, &self.loose, sink);
        }
        self.confirmed.break_promises(sink);
        let controlled = self.controlled();
        self.loose.end_frame(&mut self.confirmed.world, controlled);
        self.confirmed.finish_tick(&self.rules, &self.loose, sink);
        if let Some(checksum) = checksum {
            self.verify(&checksum, stats);
        }
        Ok(!is_fresh)
    }

    fn verify(&mut self, checksum: &Checksum, stats: &mut ClientStats) {
        let Self {
            rules, confirmed: Confirmed { world, .. }, seats, loose, hashes, health, ..
        } = self;
        hashes.refresh(&rules.kinds, world);
        match checksum {
            Checksum::Whole(hash) => {
                let exact = hashes.of_all().wrapping_sub(hashes.of(world, loose.all()));
                health.check(*hash, exact.wrapping_add(world.chunks.hash_all()), stats);
            }
            Checksum::Part(part) => {
                let covered =
                    (0..seats.scopes()).zip(&part.scopes).filter(|(_, is_covered)| **is_covered);
                let seated = covered.flat_map(|(scope, _)| seats.occupants(scope));
                let exact = seated.filter(|&actor| !loose.is_loose(actor));
                let exact = hashes.of(world, exact.chain(seats.followed().iter().copied()));
                let ground = if part.has_ground { world.chunks.hash_all() } else { 0 };
                health.check(part.hash, exact.wrapping_add(ground), stats);
            }
        }
    }

    fn start_afresh(&mut self, fresh: &Fresh) {
        if fresh.resets == self.standing.resets {
            self.bulk.earlier_ground = Some(self.world().chunks.clone());
        }
        self.bulk.forget(|_| true);
        self.loose.ground_lags = false;
        for actor in self.loose.coarse() {
            self.seats.unseat(actor);
        }
        self.confirmed.start_afresh(fresh.tick, fresh.seed);
        self.book =
            Some(Codebook::starting(self.rules.axes.all(), self.rules.locator.has_hiding()));
        self.seats.unwatch_all();
        self.health.start_afresh();
        self.standing = Standing {
            player: Some(fresh.player),
            resets: fresh.resets,
            commands: self.standing.commands,
            ..Standing::default()
        };
    }

    fn replay(
        &mut self,
        is_ungrouped: bool,
        reader: &mut BitReader<'_>,
        stats: &mut ClientStats,
        sink: &mut impl Sink,
    ) -> Result<(), DecodeError> {
        let Self { rules, confirmed, book, seats, loose, bulk, ledger, .. } = self;
        let book = book.as_ref().ok_or(DecodeError::Invalid)?;
        while rules.locator.has_hiding()
            && let Some(scope) = frame::read_lost(seats.scopes(), reader)?
        {
            for actor in seats.take_scope(scope) {
                confirmed.remove(actor, Reason::LeftView, loose, sink);
            }
        }
        let tick = confirmed.tick();
        let loosened = |actor| loose.note(&mut confirmed.world, actor, tick, true, sink);
        let counts = (&mut stats.traffic, &mut ledger.corrections[..]);
        let events = Events::read(rules, book, seats, reader, counts, loosened)?;
        for &actor in &events.withheld {
            loose.note_coarse(&mut confirmed.world, actor, tick, sink);
        }
        self.has_withheld = !events.withheld.is_empty();
        bulk.keep_edits(events.edits())?;
        loose.freeze(&mut confirmed.world);
        if is_ungrouped {
            for kind in rules.kinds.of(Audience::Group) {
                for actor in kind.codec.actors(&confirmed.world).to_vec() {
                    remove_secrets(&rules.kinds, &mut confirmed.world, actor, Audience::Group);
                }
            }
        }
        confirmed.replay(rules, events.into_script(&rules.kinds, loose), loose, stats, sink);
        Ok(())
    }

    /// Gives the frame's checksum, if it has one.
    fn apply_ops(
        &mut self,
        (earlier_tick, stepped): (u64, Vec<NetId>),
        reader: &mut BitReader<'_>,
        stats: &mut ClientStats,
        sink: &mut impl Sink,
    ) -> Result<Option<Checksum>, DecodeError> {
        let mut checksum = None;
        let mut operations = Operations {
            rules: &self.rules,
            earlier_tick,
            commands: Vec::new(),
            stepped,
            bulk: &mut self.bulk,
            tick: self.confirmed.tick(),
            confirmed: &mut self.confirmed,
            stale: &mut self.stale,
            book: self.book.as_mut().expect("a frame is fresh, or follows one that was"),
            seats: &mut self.seats,
            loose: &mut self.loose,
            health: &mut self.health,
            ledger: &mut self.ledger,
            standing: &mut self.standing,
            nobody: self.nobody,
            checksum: &mut checksum,
            sink,
        };
        read_ops(reader, &mut operations, &mut stats.traffic)?;
        Ok(checksum)
    }

    fn keep_unseated(&mut self, sink: &mut impl Sink) {
        let tick = self.confirmed.tick();
        for actor in self.seats.take_unseated() {
            self.stale.keep(actor, tick);
            self.loose.note_coarse(&mut self.confirmed.world, actor, tick, sink);
        }
    }
}
