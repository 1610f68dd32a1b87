//! What one client watches, and the writing of its frames.

use std::mem;

use smallvec::SmallVec;

use super::{budget::Narrowing, regions::Survey, scopes::Scopes};
use crate::{
    ActorId, Group, Id, Input, NetId, PlayerId, Point, Referee, Wire, World,
    grid::{Cell, Space},
    protocol::frame::{Fresh, Op},
    rules::{Circles, VIEW_HYSTERESIS},
    wire::BitWriter,
};

/// How many actors that the client once controlled can be ahead of their baselines.
const MAX_ESCORTED: usize = 16;

struct Watch {
    scope: Id,
    /// The client may lack the actors in the seats below this. A baseline counts it down,
    /// because a vacated seat is filled from the end, and so never hides an unsent actor above.
    unknown: usize,
    /// The client lacks ground that these actors can read, so it gets none of them yet.
    awaits_ground: bool,
}

pub(super) struct Viewer {
    pub(super) player: PlayerId,
    pub(super) actor: Option<ActorId>,
    pub(super) is_admin: bool,
    /// Where the controlled actor last was, or where the game has put the view since.
    pub(super) viewpoint: Option<Point>,
    pub(super) group: Option<Group>,
    /// How many of the client's commands have been applied, and how many of those it has heard of.
    pub(super) commands: u64,
    commands_announced: u64,
    /// Whether the next fresh frame stands in for a backlog.
    pub(super) has_lost_backlog: bool,
    narrowing: Narrowing,
    /// How many checksums have gone since a frame had anything else in it, with no actor in view that is shown late.
    quiet_checksums: u8,
    /// What the controlled actor spawned in this frame, with the kind of its first element.
    pub(super) caused: Vec<(usize, NetId)>,
    pub(super) wants_healing: bool,
    /// Empty until the first frame, and after a restart.
    watches: SmallVec<[Watch; 10]>,
    centre: Option<Cell>,
    last_cell_named: Cell,
    announced: (Option<NetId>, bool),
    survey: Survey,
    /// The actors that went ahead of the ground around them, and must be kept supplied with it.
    escorted: Vec<ActorId>,
}

/// What is the same for every client's frame, and how much baseline one may have.
pub(super) struct FrameContext<'a, I> {
    pub(super) referee: &'a Referee<I>,
    pub(super) scopes: &'a mut Scopes<I>,
    pub(super) has_checksum: bool,
    pub(super) budget_bytes: usize,
}

impl Viewer {
    pub(super) fn new(player: PlayerId) -> Self {
        Self {
            player,
            actor: None,
            viewpoint: None,
            group: None,
            commands: 0,
            commands_announced: 0,
            has_lost_backlog: false,
            narrowing: Narrowing::default(),
            quiet_checksums: 0,
            wants_healing: false,
            watches: SmallVec::new(),
            centre: None,
            last_cell_named: Cell::default(),
            announced: (None, false),
            survey: Survey::default(),
            escorted: Vec::new(),
            caused: Vec::new(),
            is_admin: false,
        }
    }

    /// Stops watching everything, so that the next frame is a fresh one.
    pub(super) fn reset<I: Input>(&mut self, scopes: &mut Scopes<I>) {
        self.watches.drain(..).for_each(|watch| scopes.unwatch(watch.scope));
        *self = Self {
            actor: self.actor,
            viewpoint: self.viewpoint,
            is_admin: self.is_admin,
            group: self.group,
            commands: self.commands,
            has_lost_backlog: self.has_lost_backlog,
            ..Self::new(self.player)
        };
    }

    pub(super) fn follow_actor<I>(&mut self, referee: &Referee<I>) -> Option<Point> {
        self.viewpoint =
            self.actor.and_then(|actor| referee.rules.position(referee, actor)).or(self.viewpoint);
        self.viewpoint
    }

    pub(super) fn write_frame<I: Input>(
        &mut self,
        context: FrameContext<'_, I>,
        frame: &mut BitWriter,
    ) {
        let FrameContext { referee, scopes, has_checksum, budget_bytes } = context;
        let is_fresh = self.watches.is_empty();
        is_fresh
            .then(|| Fresh {
                tick: referee.tick(),
                seed: referee.seed(),
                player: self.player,
                resets: referee.resets,
                is_restart: mem::take(&mut self.has_lost_backlog),
            })
            .encode(frame);
        let any_arrivals = self
            .watches
            .iter()
            .fold(false, |any, watch| any | scopes.write_block(watch.scope, self.circles(), frame));
        if referee.rules.ground.is_some() && !is_fresh {
            self.survey.write_edits(&scopes.regions, frame);
        }
        for caused in &self.caused {
            Op::Caused.write(frame);
            caused.encode(frame);
        }
        let was_skipped = self.write_arrivals(referee, scopes, any_arrivals, frame);
        let needs_fitting = self.narrowing.weigh(frame.bit_len(), scopes.budget);
        while let Some((_, net_id)) = self.caused.pop() {
            // Its handle is kept only for this frame, so it cannot wait behind a burst of others.
            let has_ground = |actor: &ActorId| {
                let watch = scopes.seat(*actor).and_then(|seat| self.index_of(seat.scope));
                watch.is_some_and(|index| !self.watches[index].awaits_ground)
            };
            self.write_at_once(referee, referee.resolve(net_id).filter(has_ground), scopes, frame);
        }

        if is_fresh {
            self.watch(None, scopes, frame);
            // Step reads the globals, so they cannot wait.
            self.write_at_once(referee, referee.globals(), scopes, frame);
            if referee.rules.ground.is_some() && referee.rules.space.is_none() {
                self.survey.move_to(vec![None], &scopes.regions, frame);
            }
        }
        let view_moved = referee
            .rules
            .space
            .is_some_and(|space| self.move_view(space, needs_fitting, referee, scopes, frame));
        let control = (self.actor.and_then(|actor| referee.net_id(actor)), self.is_admin);
        let control_changed = mem::replace(&mut self.announced, control) != control;
        if control_changed {
            Op::Control.write(frame);
            control.encode(frame);
            // It is exact from here on, so it must start from the server's state.
            let seat = self
                .actor
                .filter(|&actor| scopes.is_loose(actor))
                .and_then(|actor| scopes.seat(actor));
            if let Some((seat, index)) =
                seat.and_then(|seat| Some((seat, self.index_of(seat.scope)?)))
            {
                self.write_seats(referee, index, seat.index, scopes, 0, frame);
            }
        }
        if mem::replace(&mut self.commands_announced, self.commands) != self.commands {
            Op::Commanded.write(frame);
            self.commands.encode(frame);
        }
        if view_moved || control_changed || was_skipped {
            self.write_at_once(referee, self.actor, scopes, frame);
        }
        self.escort(referee, frame);
        // At most as often as checksums go, so that a client cannot ask for more.
        if has_checksum && self.survey.is_whole() && mem::take(&mut self.wants_healing) {
            Op::Heal.write(frame);
            self.survey.heal(&scopes.regions);
            self.watches
                .iter_mut()
                .for_each(|watch| watch.unknown = scopes.get(watch.scope).seats.len());
        }
        let is_whole = self.write_baselines(referee, scopes, budget_bytes * 8, frame);
        // A frame with nothing in it has one bit at its start, and one to end each block.
        if frame.bit_len() > 1 + self.watches.len() + usize::from(referee.rules.ground.is_some()) {
            self.quiet_checksums = 0;
        }
        if has_checksum && is_whole {
            Op::Checksum.write(frame);
            let ground = self.survey.hash(&mut scopes.regions, referee);
            let hashes =
                self.watches.iter().map(|watch| scopes.hash(watch.scope, self.circles(), referee));
            frame.write_bits(hashes.fold(ground, u64::wrapping_add), 32);
            let sees_late = !referee.rules.late.is_empty()
                && self.watches.iter().any(|watch| scopes.get(watch.scope).has_late);
            self.quiet_checksums =
                if sees_late { 0 } else { self.quiet_checksums.saturating_add(1) };
        }
        None::<Op>.encode(frame);
    }

    /// Whether nothing has happened in view for a second or two, and nobody would notice a frame that came late.
    pub(super) fn is_idle(&self) -> bool {
        self.quiet_checksums >= 2
    }

    fn circles(&self) -> Circles {
        Circles { group: self.group, player: Some(self.player) }
    }

    /// Each scope's arrivals, effects and snapshots. Says whether the controlled actor was among those skipped.
    fn write_arrivals<I: Input>(
        &mut self,
        world: &World,
        scopes: &Scopes<I>,
        any: bool,
        frame: &mut BitWriter,
    ) -> bool {
        let (count, mut was_skipped) = (self.watches.len(), false);
        let has_arrivals = |watch: &Watch| any && scopes.has_arrivals(watch.scope);
        for (index, watch) in
            self.watches.iter().enumerate().filter(|(_, watch)| has_arrivals(watch))
        {
            let scope = scopes.get(watch.scope);
            for arrival in &scope.arrivals {
                let known = arrival.from.and_then(|from| {
                    let source = self.index_of(from.scope)?;
                    (from.seat >= self.watches[source].unknown).then_some((source, from))
                });
                let op = match (known, arrival.from) {
                    _ if watch.awaits_ground => Op::Skipped,
                    (Some(_), _) => Op::Crossed,
                    (None, Some(_)) => Op::Arrived,
                    (None, None) => Op::Spawned,
                };
                op.write(frame);
                frame.write_choice(index, count);
                if watch.awaits_ground {
                    was_skipped |= Some(arrival.actor) == self.actor;
                } else if let Some((source, from)) = known {
                    frame.write_choice(source, count);
                    frame.write_choice(from.index, scopes.get(from.scope).departures);
                } else {
                    frame.append(&arrival.state);
                    scopes.write_secrets(world, arrival.actor, self.circles(), frame);
                }
            }
            frame.append(&scope.effects);
        }
        for (index, watch) in self
            .watches
            .iter_mut()
            .enumerate()
            .filter(|(_, watch)| watch.unknown > 0 || has_arrivals(watch))
        {
            let scope = scopes.get(watch.scope);
            if scope.overflow > 0 {
                Op::Extend.write(frame);
                frame.write_choice(index, count);
                scope.overflow.encode(frame);
            }
            if let Some(snapshots) = scope.snapshots() {
                Op::Snapshots.write(frame);
                frame.write_choice(index, count);
                frame.append(snapshots);
                frame.write_bool(false);
            }
            let unknown =
                if watch.awaits_ground { usize::MAX } else { watch.unknown + scope.overflow };
            watch.unknown = unknown.min(scope.seats.len());
        }
        was_skipped
    }

    /// A controlled actor never waits, so neither does the ground that it can read.
    fn escort<I>(&mut self, referee: &Referee<I>, frame: &mut BitWriter) {
        if self.survey.is_whole() {
            return self.escorted.clear();
        }
        self.escorted.retain(|&actor| Some(actor) != self.actor);
        self.escorted.extend(self.actor);
        self.escorted.drain(..self.escorted.len().saturating_sub(MAX_ESCORTED));
        for anchor in
            self.escorted.iter().filter_map(|&actor| referee.rules.position(referee, actor))
        {
            self.survey.write_within_reach(referee, anchor, frame);
        }
    }

    /// Centres the view on another cell once the viewpoint is well into it, and fits it to the budget. Says whether it changed.
    #[inline]
    fn move_view<I: Input>(
        &mut self,
        space: Space,
        needs_fitting: bool,
        referee: &Referee<I>,
        scopes: &mut Scopes<I>,
        frame: &mut BitWriter,
    ) -> bool {
        let Some(viewpoint) = self.follow_actor(referee) else { return false };
        let has_left = self.centre.is_none_or(|centre| {
            // A narrowed view may lack the next cell, so it cannot lag behind.
            if self.narrowing.shed > 0 {
                return !space.holds(centre, space.wrap(viewpoint));
            }
            let reach = space.cell_size() * (0.5 + VIEW_HYSTERESIS);
            space.offset(space.centre(centre), viewpoint).iter().any(|axis| axis.abs() > reach)
        });
        if has_left || needs_fitting {
            self.centre_view(space, viewpoint, referee, scopes, frame);
        }
        has_left || needs_fitting
    }

    fn centre_view<I: Input>(
        &mut self,
        space: Space,
        viewpoint: Point,
        referee: &Referee<I>,
        scopes: &mut Scopes<I>,
        frame: &mut BitWriter,
    ) {
        let centre = *self.centre.insert(space.cell_of(viewpoint));
        let nearest_first = |radius| {
            let mut cells: SmallVec<[Cell; 49]> = space.neighbourhood(centre, radius).collect();
            cells.sort_unstable_by_key(|&cell| {
                let [x, y] = space.offset(space.centre(cell), viewpoint);
                (cell != centre, (x * x + y * y).to_bits(), cell)
            });
            cells
        };
        // Baselines go in this order.
        let mut wanted = nearest_first(referee.rules.view_radius);
        let costs: SmallVec<[f32; 25]> = wanted.iter().map(|&cell| scopes.cost(cell)).collect();
        wanted.truncate(self.narrowing.fit(&costs, scopes.budget));
        for index in (0..self.watches.len()).rev() {
            let Some(cell) = scopes.get(self.watches[index].scope).cell else { continue };
            if let Some(kept) = wanted.iter().position(|wanted| *wanted == cell) {
                wanted.remove(kept);
            } else {
                Op::Unwatch.write(frame);
                frame.write_choice(index, self.watches.len());
                scopes.unwatch(self.watches.remove(index).scope);
            }
        }
        wanted.into_iter().for_each(|cell| self.watch(Some(cell), scopes, frame));
        if referee.rules.ground.is_some() {
            let regions = nearest_first(referee.rules.view_radius + 1).into_iter().map(Some);
            self.survey.move_to(regions.collect(), &scopes.regions, frame);
        }
    }

    fn watch<I: Input>(
        &mut self,
        cell: Option<Cell>,
        scopes: &mut Scopes<I>,
        frame: &mut BitWriter,
    ) {
        let scope = scopes.watch(cell);
        let unknown = scopes.get(scope).seats.len();
        Op::Watch.write(frame);
        cell.encode_delta(&Some(self.last_cell_named), frame);
        unknown.encode(frame);
        self.last_cell_named = cell.unwrap_or(self.last_cell_named);
        self.watches.push(Watch { scope, unknown, awaits_ground: false });
    }

    /// Sends one actor ahead of its scope's baseline, whatever the budget.
    fn write_at_once<I: Input>(
        &mut self,
        world: &World,
        actor: Option<ActorId>,
        scopes: &Scopes<I>,
        frame: &mut BitWriter,
    ) {
        let Some(seat) = actor.and_then(|actor| scopes.seat(actor)) else { return };
        let Some(index) =
            self.index_of(seat.scope).filter(|&index| seat.index < self.watches[index].unknown)
        else {
            return;
        };
        self.write_seats(world, index, seat.index, scopes, 0, frame);
        if self.watches[index].unknown == seat.index + 1 {
            self.watches[index].unknown = seat.index;
        }
    }

    /// Fills the frame up to `limit_bits` with actors and ground that the client lacks, and says whether it now has all.
    fn write_baselines<I: Input>(
        &mut self,
        world: &Referee<I>,
        scopes: &Scopes<I>,
        limit_bits: usize,
        frame: &mut BitWriter,
    ) -> bool {
        // A busy scene must not starve them, so they always get a quarter of the budget.
        let limit_bits = limit_bits.max(frame.bit_len() + limit_bits / 4);
        let is_whole = self.survey.is_whole();
        for index in 0..self.watches.len() {
            let watch = &mut self.watches[index];
            watch.awaits_ground =
                !is_whole && !self.survey.covers(world.rules.space, scopes.get(watch.scope).cell);
            if watch.unknown > 0 && !watch.awaits_ground && frame.bit_len() < limit_bits {
                let top = watch.unknown - 1;
                self.watches[index].unknown =
                    self.write_seats(world, index, top, scopes, limit_bits, frame);
            }
        }
        self.survey.write_missing(world, limit_bits, frame);
        self.survey.is_whole() && self.watches.iter().all(|watch| watch.unknown == 0)
    }

    /// Writes the actor in `seat`, then those below it up to the limit. Gives the last seat written.
    fn write_seats<I: Input>(
        &self,
        world: &World,
        index: usize,
        mut seat: usize,
        scopes: &Scopes<I>,
        limit_bits: usize,
        frame: &mut BitWriter,
    ) -> usize {
        let scope = scopes.get(self.watches[index].scope);
        Op::Baseline.write(frame);
        frame.write_choice(index, self.watches.len());
        frame.write_choice(seat, scope.seats.len());
        loop {
            scopes.write_actor(world, scope.cell, scope.seats[seat], frame);
            scopes.write_secrets(world, scope.seats[seat], self.circles(), frame);
            let more = seat > 0 && frame.bit_len() < limit_bits;
            frame.write_bool(more);
            if !more {
                return seat;
            }
            seat -= 1;
        }
    }

    fn index_of(&self, scope: Id) -> Option<usize> {
        self.watches.iter().position(|watch| watch.scope == scope)
    }
}
