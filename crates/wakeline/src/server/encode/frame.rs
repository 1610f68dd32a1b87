//! Writes one client's frames: copies of what is encoded once for the scopes that it watches, then whatever is for
//! that client alone, and then as much baseline as its budget has room for.

use std::mem;

use super::{Broadcast, acts::Acts};
use crate::{
    grid::Cell,
    ids::{Group, NetId, PlayerId},
    input::Input,
    protocol::frame::{
        self, Choice, Fresh,
        actor::{write_public, write_secrets},
        block,
        ops::{self, Op},
        snapshots,
    },
    replication::{
        actor,
        audience::{Audience, Clearances},
    },
    server::interest::{
        Interest,
        seating::Seating,
        viewer::{ViewChange, Viewer},
    },
    simulation::{players::Perspective, referee::Referee},
    wire::BitWriter,
    world::ActorId,
};

/// All that one frame is written from.
pub(in crate::server) struct Source<'a, I> {
    pub(in crate::server) world: &'a Referee<I>,
    pub(in crate::server) resets: u32,
    pub(in crate::server) interest: &'a mut Interest,
    pub(in crate::server) broadcast: &'a mut Broadcast<I>,
    pub(in crate::server) perspective: Perspective,
    pub(in crate::server) has_checksum: bool,
    /// How large baselines may make the frame.
    pub(in crate::server) baseline_bytes: usize,
}

/// What the client has been told since its last fresh frame, and what it has yet to be.
#[derive(Default)]
struct Told {
    last_cell: Cell,
    control: (Option<NetId>, bool),
    commands: u64,
    /// Whether the player has changed group in this frame.
    is_regrouped: bool,
    /// Whether the client keeps actors from before a restart, until a checksum says that its view is whole.
    is_owed_checksum: bool,
    wants_healing: bool,
    /// How many checksums have gone since a frame had anything else in it, with no actor in view that is shown late.
    quiet_checksums: u8,
}

pub(in crate::server) struct FrameEncoder {
    viewer: Viewer,
    told: Told,
    /// Many players never have any.
    acts: Option<Box<Acts>>,
    /// How many of the client's commands have been applied.
    commands: u64,
    /// Whether the next fresh frame stands in for a backlog.
    has_lost_backlog: bool,
}

impl FrameEncoder {
    pub(in crate::server) fn new(player: PlayerId) -> Self {
        Self {
            viewer: Viewer::new(Clearances { group: None, player: Some(player) }),
            told: Told::default(),
            acts: None,
            commands: 0,
            has_lost_backlog: false,
        }
    }

    /// Stops watching everything, so that the next frame is a fresh one.
    pub(in crate::server) fn start_afresh(&mut self, seating: &mut Seating) {
        self.viewer.clear(seating);
        self.told = Told::default();
    }

    /// Has the next frame be a fresh one, because those that the client had yet to get have been dropped.
    pub(in crate::server) fn restart(&mut self) {
        self.has_lost_backlog = true;
        self.viewer.suspend();
        self.told = Told { is_owed_checksum: true, ..Told::default() };
    }

    /// The encoder for a new client of the same player.
    pub(in crate::server) fn hand_over(mut self) -> Self {
        self.viewer.suspend();
        Self {
            viewer: self.viewer,
            told: Told::default(),
            acts: None,
            commands: 0,
            has_lost_backlog: false,
        }
    }

    pub(in crate::server) fn set_group(&mut self, group: Option<Group>) {
        self.told.is_regrouped |= self.viewer.clearances().group != group;
        self.viewer.set_group(group);
    }

    pub(in crate::server) fn acts(&mut self) -> &mut Acts {
        self.acts.get_or_insert_default()
    }

    pub(in crate::server) fn count_command(&mut self) {
        self.commands += 1;
    }

    /// Has the view sent again, and says whether that had not been asked for already.
    pub(in crate::server) fn ask_for_healing(&mut self) -> bool {
        !mem::replace(&mut self.told.wants_healing, true)
    }

    /// Whether nothing has happened in view for a second or two, and nobody would notice a frame that came late.
    #[inline]
    pub(in crate::server) fn is_idle(&self) -> bool {
        self.told.quiet_checksums >= 2
    }

    pub(in crate::server) fn write<I: Input>(
        &mut self,
        source: Source<'_, I>,
        frame: &mut BitWriter,
    ) {
        let is_fresh = self.viewer.watch_count() == 0;
        let fresh = is_fresh.then(|| Fresh {
            tick: source.world.tick(),
            seed: source.world.seed(),
            player: self.viewer.clearances().player.expect("a viewer is a player"),
            resets: source.resets,
            is_restart: mem::take(&mut self.has_lost_backlog),
        });
        frame::write_header(fresh, frame);
        let mut draft = Draft { viewer: &mut self.viewer, told: &mut self.told, source, frame };
        draft.write(is_fresh, self.commands, self.acts.as_deref_mut());
    }
}

/// One frame while it is written.
struct Draft<'a, 's, I> {
    viewer: &'a mut Viewer,
    told: &'a mut Told,
    source: Source<'s, I>,
    frame: &'a mut BitWriter,
}

impl<I: Input> Draft<'_, '_, I> {
    #[inline]
    fn write(&mut self, is_fresh: bool, commands: u64, acts: Option<&mut Acts>) {
        let is_regrouped = mem::take(&mut self.told.is_regrouped) && !is_fresh;
        let has_ops = !is_fresh && self.copy_events(is_regrouped);
        let caused = acts.map(|acts| acts.write(self.source.world.tick(), is_fresh, self.frame));
        let was_skipped = has_ops && self.write_arrivals();
        self.follow_seats(has_ops);
        let needs_fitting = self.viewer.weigh(self.frame.bit_len(), self.source.broadcast.budget);
        if is_regrouped {
            self.write_group_secrets();
        }
        if let Some(caused) = caused.as_ref().filter(|_| !is_fresh) {
            self.write_caused_actors(caused);
        }
        if is_fresh {
            self.start_view();
        }
        let view_moved = self.move_view(needs_fitting);
        if is_fresh {
            self.viewer.release_held(&mut self.source.interest.seating);
            // Which cells wait for their ground is not known yet.
            if let Some(caused) = caused.filter(|_| self.viewer.has_all_ground()) {
                self.write_caused_actors(&caused);
            }
        }
        let control_changed = self.write_control();
        if mem::replace(&mut self.told.commands, commands) != commands {
            Op::Commanded(commands).write(self.frame);
        }
        let Source { world, perspective, .. } = self.source;
        if let Some(actor) = perspective.actor
            && (view_moved || control_changed || was_skipped)
        {
            self.write_at_once(actor);
        }
        let locator = &self.source.broadcast.rules.locator;
        self.viewer.take_priority_ground(perspective.actor, locator, world, |chunk| {
            write_chunk(world, chunk, self.frame)
        });
        self.heal_if_asked();
        self.write_baselines();
        self.write_checksum();
        ops::write_end(self.frame);
    }

    /// Copies the blocks and the edits, and says whether any watched scope has arrivals, effects or snapshots.
    #[inline]
    fn copy_events(&mut self, is_regrouped: bool) -> bool {
        let Broadcast { rules, blocks, edits, .. } = &*self.source.broadcast;
        let (mut has_ops, mut clearances) = (false, self.viewer.clearances());
        // The player was in neither group for the whole frame, so gets the events of neither.
        if is_regrouped {
            block::write_ungrouped(self.frame);
            clearances.group = None;
        }
        for scope in self.viewer.scopes() {
            has_ops |= blocks.copy(scope, clearances, self.frame);
        }
        if rules.ground.is_some() {
            edits.copy(self.viewer.regions(), self.frame);
        }
        has_ops
    }

    /// Writes the secrets that the player's new group has in view.
    fn write_group_secrets(&mut self) {
        let Source { world, interest, broadcast, .. } = &self.source;
        let Some(group) = self.viewer.clearances().group else { return };
        for (index, id) in self.viewer.scopes().enumerate() {
            let (scope, seats) =
                (Choice { index, of: self.viewer.watch_count() }, interest.seating[id].seats());
            for (index, &seated) in seats.iter().enumerate() {
                if interest.audiences.of(seated).group == Some(group) {
                    Op::Secrets { scope, seat: Choice { index, of: seats.len() } }
                        .write(self.frame);
                    actor::write(
                        &broadcast.rules.kinds,
                        world,
                        seated,
                        Audience::Group,
                        self.frame,
                    );
                }
            }
        }
    }

    /// Writes each scope's arrivals and effects, and says whether the controlled actor was among those skipped.
    fn write_arrivals(&mut self) -> bool {
        let Source { world, interest, broadcast, perspective, .. } = &self.source;
        let of = self.viewer.watch_count();
        let mut was_skipped = false;
        for (index, id) in
            self.viewer.scopes().enumerate().filter(|&(_, id)| broadcast.blocks.has_ops(id))
        {
            let scope = Choice { index, of };
            for arrival in broadcast.arrivals.of(id) {
                if self.viewer.awaits_ground(index) {
                    Op::Skipped { scope }.write(self.frame);
                    was_skipped |= Some(arrival.actor) == perspective.actor;
                } else if let Some(from) = arrival.from
                    && let Some(source) = self.viewer.saw_leave(from)
                {
                    let departure =
                        Choice { index: from.index, of: interest.seating[from.scope].departures() };
                    Op::Crossed { scope, from: Choice { index: source, of }, departure }
                        .write(self.frame);
                } else {
                    let op = if arrival.from.is_some() {
                        Op::Arrived { scope }
                    } else {
                        Op::Spawned { scope }
                    };
                    op.write(self.frame);
                    self.frame.append(&arrival.state);
                    let shared = || {
                        interest.audiences.of(arrival.actor).shared_with(self.viewer.clearances())
                    };
                    write_secrets(
                        &broadcast.rules.kinds,
                        world,
                        arrival.actor,
                        |audience| shared().of(audience).is_some(),
                        self.frame,
                    );
                }
            }
            self.frame.append(broadcast.effects.of(id));
        }
        was_skipped
    }

    /// Writes each scope's overflow and snapshots, and has the viewer take in its new seats.
    #[inline]
    fn follow_seats(&mut self, has_ops: bool) {
        let Source { interest, broadcast, .. } = &self.source;
        let of = self.viewer.watch_count();
        for index in 0..of {
            let id = self.viewer.scope(index);
            if !(self.viewer.lacks_actors(index) || has_ops && broadcast.blocks.has_ops(id)) {
                continue;
            }
            let (scope, seats) = (Choice { index, of }, interest.seating[id].overflow());
            if seats > 0 {
                Op::Extend { scope, seats }.write(self.frame);
            }
            if let Some(snapshots) = broadcast.crowds.snapshots(id) {
                Op::Snapshots { scope }.write(self.frame);
                self.frame.append(snapshots);
                snapshots::write_end(self.frame);
            }
            self.viewer.follow_seats(index, &interest.seating);
        }
    }

    /// The client keeps a handle for such an actor only during this frame, so it cannot wait behind a burst of others.
    fn write_caused_actors(&mut self, caused: &[NetId]) {
        for &net_id in caused {
            if let Some(actor) = self.source.world.resolve(net_id)
                && let Some(seat) = self.source.interest.seating.seat(actor)
                && self
                    .viewer
                    .watch_of(seat.scope)
                    .is_some_and(|watch| !self.viewer.awaits_ground(watch))
            {
                self.write_at_once(actor);
            }
        }
    }

    fn start_view(&mut self) {
        let change = self.viewer.start(&self.source.broadcast.rules, self.source.interest);
        write_view_change(change, &mut self.told.last_cell, self.frame);
        // Step reads the globals, so they cannot wait.
        self.write_at_once(self.source.world.globals().expect("the world came from rules"));
    }

    /// Says whether the view was centred anew.
    #[inline]
    fn move_view(&mut self, needs_fitting: bool) -> bool {
        let Broadcast { rules, crowds, budget, .. } = &*self.source.broadcast;
        let Some((space, viewpoint)) = rules.locator.space().zip(self.source.perspective.viewpoint)
        else {
            return false;
        };
        if !needs_fitting
            && self.viewer.watch_count() > 1
            && !self.viewer.has_left_centre(space, viewpoint)
        {
            return false;
        }
        let tell = |change| write_view_change(change, &mut self.told.last_cell, self.frame);
        self.viewer.centre_on(
            viewpoint,
            rules,
            self.source.interest,
            *budget,
            |id| crowds.cost(id),
            tell,
        );
        true
    }

    /// Says whether the client's actor or rights have changed.
    #[inline]
    fn write_control(&mut self) -> bool {
        let Perspective { actor, is_admin, .. } = self.source.perspective;
        let control = (actor.and_then(|actor| self.source.world.net_id(actor)), is_admin);
        if mem::replace(&mut self.told.control, control) == control {
            return false;
        }
        Op::Control { actor: control.0, is_admin }.write(self.frame);
        // A loose actor is exact for its controller from here on, so it must start from the server's state.
        if let Some(actor) = actor.filter(|&actor| self.source.broadcast.crowds.is_loose(actor))
            && let Some(seat) = self.source.interest.seating.seat(actor)
            && let Some(watch) = self.viewer.watch_of(seat.scope)
        {
            self.write_seats(watch, seat.index, 0);
        }
        true
    }

    /// Sends one actor ahead of its scope's baseline, whatever the budget.
    fn write_at_once(&mut self, actor: ActorId) {
        if let Some(seat) = self.source.interest.seating.seat(actor)
            && let Some(watch) = self.viewer.take_ahead(seat)
        {
            self.write_seats(watch, seat.index, 0);
        }
    }

    /// It heals at most as often as checksums go, so that a client cannot ask for more.
    #[inline]
    fn heal_if_asked(&mut self) {
        if self.told.wants_healing && self.source.has_checksum && self.viewer.has_all_ground() {
            self.told.wants_healing = false;
            Op::Heal.write(self.frame);
            self.viewer.heal(&self.source.interest.seating, &self.source.interest.regions);
        }
    }

    /// Fills the frame with the actors and ground that the client lacks.
    #[inline]
    fn write_baselines(&mut self) {
        let budget_bits = self.source.baseline_bytes * 8;
        // A busy scene must not starve baselines, so they always get a quarter of their budget.
        let limit_bits = budget_bits.max(self.frame.bit_len() + budget_bits / 4);
        let space = self.source.broadcast.rules.locator.space();
        for watch in 0..self.viewer.watch_count() {
            if let Some(top) =
                self.viewer.next_baseline(watch, space, &self.source.interest.seating)
                && self.frame.bit_len() < limit_bits
            {
                let reached = self.write_seats(watch, top, limit_bits);
                self.viewer.note_baseline(watch, reached);
            }
        }
        while self.frame.bit_len() < limit_bits
            && let Some(chunk) = self.viewer.take_nearest_chunk()
        {
            write_chunk(self.source.world, chunk, self.frame);
        }
    }

    /// Writes the actor in `seat`, then those below it up to the limit. Gives the last seat written.
    fn write_seats(&mut self, watch: usize, mut seat: usize, limit_bits: usize) -> usize {
        let Source { world, interest, broadcast, .. } = &self.source;
        let Broadcast { rules, crowds, .. } = &**broadcast;
        let scope = &interest.seating[self.viewer.scope(watch)];
        let area = rules.locator.area(scope.cell());
        Op::Baseline {
            scope: Choice { index: watch, of: self.viewer.watch_count() },
            seat: Choice { index: seat, of: scope.seats().len() },
        }
        .write(self.frame);
        loop {
            let actor = scope.seats()[seat];
            write_public(&rules.kinds, world, actor, area, crowds.is_loose(actor), self.frame);
            let shared = || interest.audiences.of(actor).shared_with(self.viewer.clearances());
            write_secrets(
                &rules.kinds,
                world,
                actor,
                |audience| shared().of(audience).is_some(),
                self.frame,
            );
            let more = seat > 0 && self.frame.bit_len() < limit_bits;
            ops::write_more(more, self.frame);
            if !more {
                return seat;
            }
            seat -= 1;
        }
    }

    #[inline]
    fn write_checksum(&mut self) {
        let Source { world, interest, broadcast, has_checksum, .. } = &mut self.source;
        let Broadcast { rules, checksums, crowds, .. } = &mut **broadcast;
        if self.frame.bit_len()
            > frame::empty_bits(self.viewer.watch_count(), rules.ground.is_some())
        {
            self.told.quiet_checksums = 0;
        }
        if !(*has_checksum || self.told.is_owed_checksum) || !self.viewer.has_all() {
            return;
        }
        self.told.is_owed_checksum = false;
        let mut sum = checksums.of_ground(self.viewer.regions(), &interest.regions, world);
        let mut sees_shown_late = false;
        for id in self.viewer.scopes() {
            sum = sum.wrapping_add(checksums.of_scope(
                id,
                self.viewer.clearances(),
                &rules.kinds,
                interest,
                crowds,
                world,
            ));
            sees_shown_late |= checksums.has_shown_late(id);
        }
        Op::Checksum(sum as u32).write(self.frame);
        self.told.quiet_checksums =
            if sees_shown_late { 0 } else { self.told.quiet_checksums.saturating_add(1) };
    }
}

fn write_view_change(change: ViewChange, last_cell: &mut Cell, frame: &mut BitWriter) {
    match change {
        ViewChange::Watch { cell, seats } => {
            Op::Watch { cell, previous: *last_cell, seats }.write(frame);
            *last_cell = cell.unwrap_or(*last_cell);
        }
        ViewChange::Unwatch { index, of } => {
            Op::Unwatch { scope: Choice { index, of } }.write(frame)
        }
        ViewChange::Forget(region) => Op::Forget { region }.write(frame),
    }
}

fn write_chunk<I>(world: &Referee<I>, cell: Cell, frame: &mut BitWriter) {
    let packed = world.chunks.packed(cell).expect("a region lists only chunks that exist");
    Op::Chunk { cell, packed: packed.into() }.write(frame);
}
