//! Writes one client's frames: copies of what is encoded once for the scopes that it watches, then whatever is for
//! that client alone, and then as much that could wait as its budget and its link have room for.

mod checksum;
mod events;
mod ground;
mod hidden;
mod seats;
mod snapshots;
mod urgency;
mod values;

use std::{collections::BTreeSet, mem};

use smallvec::SmallVec;

pub(in crate::server) use urgency::Urgency;

use super::{Broadcast, acts::Acts};
use crate::{
    ids::{Group, NetId, PlayerId},
    input::Input,
    protocol::{
        frame::{
            self, Choice, Fresh, Header,
            ops::{self, Op},
        },
        parcel::sender::{ParcelSender, Subject},
    },
    replication::audience::{Audience, Credentials},
    server::{
        budget::Allowance,
        interest::{
            Interest,
            coarse_view::{CoarseView, Entry, Knowledge},
            kept::KeptActors,
            known_ground::KnownGround,
            seating::Seating,
            viewer::{ViewChange, Viewer},
        },
    },
    simulation::{perspective::Perspective, referee::Referee},
    stable_vec::Id,
    wire::{BitWriter, Wire},
    world::{ActorId, location::Address, locator::Locator},
};

/// How often a client hears how much is still to come, and the least that is worth a word.
const LOADING_SECONDS: f32 = 0.4;
const LEAST_LOADING_BYTES: usize = 2000;
/// A client goes on drawing an actor that is shown late for a while after it has gone.
const LATE_CHECKSUMS: u8 = 3;
const USUAL_ACTOR_BYTES: usize = 20;

/// All that one frame is written from.
pub(in crate::server) struct Source<'a, I> {
    pub(in crate::server) world: &'a Referee<I>,
    pub(in crate::server) resets: u32,
    pub(in crate::server) interest: &'a mut Interest,
    pub(in crate::server) broadcast: &'a mut Broadcast<I>,
    pub(in crate::server) perspective: Perspective<'a>,
    pub(in crate::server) has_checksum: bool,
    pub(in crate::server) allowance: Allowance,
    /// The client is known to have every frame up to this tick.
    pub(in crate::server) confirmed_tick: u64,
    pub(in crate::server) parcels: &'a mut Option<Box<ParcelSender>>,
}

impl<I: Input> Source<'_, I> {
    /// The actors that the player controls, and those that carry them, without which they cannot be drawn.
    fn own_actors(&self) -> impl Iterator<Item = ActorId> {
        self.perspective
            .outlook
            .actors()
            .flat_map(|actor| self.broadcast.rules.locator.lineage(self.world, actor))
    }
}

/// What the client has been told since its last fresh frame, and what it has yet to be.
#[derive(Default)]
struct Told {
    /// Its cell is the last that any watch has had.
    last_watch: Address,
    control: (Option<NetId>, bool),
    other_seats: Box<[Option<NetId>]>,
    commands: u64,
    /// Whether the player has changed groups in this frame.
    is_regrouped: bool,
    /// Whether the client keeps actors from before a restart, until a checksum says that its view is whole.
    is_owed_checksum: bool,
    /// Whether the last checksum that was due waited for a view that was not whole.
    has_missed_checksum: bool,
    wants_healing: bool,
    /// How many checksums have gone since a frame had anything else in it, with no actor in view that is shown late.
    quiet_checksums: u8,
    /// How many more checksums must find no actor that is shown late, before the client has ceased to draw any.
    late_checksums: u8,
    /// For how many frames something has been still to come, and whether the client has heard so.
    loading_frames: u32,
    is_loading: bool,
    /// On a slow link: the bits of the edits to its ground in a frame, smoothed, and whether it knows that it lacks some.
    edit_bits: f32,
    ground_lags: bool,
}

pub(in crate::server) struct FrameEncoder {
    viewer: Viewer,
    /// Only a client on a slow link, or near something large, has one.
    coarse: Option<Box<CoarseView>>,
    /// It lasts from a restart until the view is whole again.
    kept: Option<Box<KeptActors>>,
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
            viewer: Viewer::new(Credentials::new(player, &[])),
            coarse: None,
            kept: None,
            told: Told::default(),
            acts: None,
            commands: 0,
            has_lost_backlog: false,
        }
    }

    /// Stops watching everything, so that the next frame is a fresh one.
    pub(in crate::server) fn start_afresh(&mut self, seating: &mut Seating) {
        self.viewer.clear(seating);
        self.kept = None;
        self.coarse = None;
        self.told = Told::default();
    }

    /// Has the next frame be a fresh one, because those that the client had yet to get have been dropped.
    pub(in crate::server) fn restart<I: Input>(
        &mut self,
        world: &Referee<I>,
        seating: &Seating,
        confirmed_tick: u64,
    ) {
        self.viewer.confirm(confirmed_tick);
        let entries = self.coarse.as_ref().map(|coarse| &coarse.entries);
        let seated = self
            .viewer
            .confirmed_actors(seating)
            .filter(|actor| entries.is_none_or(|it| !it.contains_key(actor)));
        let is_settled = |entry: &Entry| {
            entry.knowledge == Knowledge::Has && entry.changed == 0 && entry.named <= confirmed_tick
        };
        // A coarse snapshot does not say that an actor sleeps, so the client would not keep it for long.
        let apart = entries
            .into_iter()
            .flatten()
            .filter(|&(&actor, entry)| is_settled(entry) && !world.is_asleep(actor))
            .map(|(&actor, _)| actor);
        self.kept.get_or_insert_default().add(seated.chain(apart), confirmed_tick);
        self.has_lost_backlog = true;
        self.viewer.suspend();
        self.coarse = None;
        self.skip_frame();
        self.told = Told { is_owed_checksum: true, ..Told::default() };
    }

    /// The encoder for a new client of the same player.
    pub(in crate::server) fn hand_over(mut self) -> Self {
        self.viewer.suspend();
        self.viewer.ground = KnownGround::default();
        Self {
            viewer: self.viewer,
            coarse: None,
            kept: None,
            told: Told::default(),
            acts: None,
            commands: 0,
            has_lost_backlog: false,
        }
    }

    pub(in crate::server) fn set_groups(&mut self, groups: &[Group]) {
        self.told.is_regrouped |= self.viewer.set_groups(groups);
    }

    /// Whether an actor is in a scope that the client watches.
    pub(in crate::server) fn sees(&self, actor: ActorId, seating: &Seating) -> bool {
        seating.seat(actor).is_some_and(|seat| self.viewer.covers(seat.scope))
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

    /// It writes none while the globals, which every step may read, are on their way in a parcel.
    #[inline]
    pub(in crate::server) fn write<I: Input>(
        &mut self,
        mut source: Source<'_, I>,
        frame: &mut BitWriter,
    ) -> Option<Urgency> {
        let large_bytes = source.allowance.large_bytes(source.broadcast.budget);
        if !source.broadcast.large.is_empty() && self.viewer.watch_count() > 0 {
            let globals = source.world.globals().expect("the world came from rules");
            if source.broadcast.large.bits_of(globals)
                > source.allowance.globals_bytes(source.broadcast.budget) * 8
            {
                self.restart(source.world, &source.interest.seating, source.confirmed_tick);
            }
        }
        let is_fresh = self.viewer.watch_count() == 0;
        if is_fresh && !values::can_write_globals(&mut source) {
            self.skip_frame();
            return None;
        }
        self.viewer.confirm(source.confirmed_tick);
        if let Some(kept) = &mut self.kept {
            let (tick, timing) = (source.world.tick(), source.broadcast.rules.timing);
            if tick
                >= *kept.last_tick.get_or_insert(tick + timing.ticks_in(frame::STILL_ACTORS_KEPT))
            {
                self.kept = None;
            }
        }
        let fresh = is_fresh.then(|| Fresh {
            tick: source.world.tick(),
            seed: source.world.seed(),
            player: self.viewer.credentials().player,
            resets: source.resets,
            is_restart: mem::take(&mut self.has_lost_backlog),
        });
        let is_regrouped = mem::take(&mut self.told.is_regrouped) && !is_fresh;
        let usual = if is_regrouped { Header::Ungrouped } else { Header::Plain };
        fresh.map_or(usual, Header::Fresh).encode(frame);
        let mut draft = Draft {
            viewer: &mut self.viewer,
            coarse: &mut self.coarse,
            kept: &mut self.kept,
            told: &mut self.told,
            source,
            frame,
            large_bytes,
            groundless: Vec::new(),
            were_coarse: Vec::new(),
            lost_from_sight: Vec::new(),
            is_regrouped,
            is_personal: is_fresh || is_regrouped,
        };
        draft.write(is_fresh, self.commands, self.acts.as_deref_mut());
        Some(draft.urgency())
    }

    fn skip_frame(&mut self) {
        if let Some(acts) = &mut self.acts {
            acts.skip_frame();
        }
    }
}

/// One frame while it is written. Each of this folder's files writes one sort of thing into it.
struct Draft<'a, 's, I> {
    viewer: &'a mut Viewer,
    coarse: &'a mut Option<Box<CoarseView>>,
    kept: &'a mut Option<Box<KeptActors>>,
    told: &'a mut Told,
    source: Source<'s, I>,
    frame: &'a mut BitWriter,
    /// The largest change, actor or chunk that it takes.
    large_bytes: usize,
    /// The actors that the client cannot step, because it lacks ground that they can read.
    groundless: Vec<ActorId>,
    /// The scopes with effects that were coarse as the frame began, so that those have yet to be written.
    were_coarse: Vec<Id>,
    /// The scopes of the hidden actors that the player could see until this frame.
    lost_from_sight: Vec<Id>,
    is_regrouped: bool,
    /// Whether it tells of anything that this player must hear at once, wherever it happened.
    is_personal: bool,
}

impl<I: Input> Draft<'_, '_, I> {
    #[inline]
    fn write(&mut self, is_fresh: bool, commands: u64, acts: Option<&mut Acts>) {
        let has_hiding = self.source.broadcast.rules.locator.has_hiding();
        if has_hiding && !is_fresh {
            self.write_lost_from_sight();
        }
        let has_ops = !is_fresh && self.copy_events();
        let events_bits = self.frame.bit_len();
        let caused = acts.map(|acts| acts.write(self.source.world.tick(), is_fresh, self.frame));
        self.is_personal |= self.frame.bit_len() > events_bits;
        let was_skipped = has_ops && self.write_arrivals();
        self.follow_seats(has_ops);
        let needs_fitting = self.viewer.weigh(self.frame.bit_len(), self.source.broadcast.budget);
        if self.is_regrouped {
            self.write_group_secrets();
        }
        if !self.source.broadcast.crowds.with_stale_secrets().is_empty() {
            self.write_stale_secrets();
        }
        if let Some(caused) = caused.as_ref().filter(|_| !is_fresh && !has_hiding) {
            self.write_caused_actors(caused);
        }
        if is_fresh {
            self.start_view();
        }
        let mut view_moved = self.move_view(needs_fitting, is_fresh);
        let come_into_sight = if has_hiding { self.watch_hidden() } else { 0..0 };
        view_moved |= !come_into_sight.is_empty();
        self.is_personal |= !come_into_sight.is_empty() || !self.lost_from_sight.is_empty();
        if self.source.allowance.pace.is_slow || self.coarse.is_some() || self.told.ground_lags {
            self.fit_detail();
        }
        if is_fresh {
            self.viewer.release_held(&mut self.source.interest.seating);
        }
        // A hidden actor has only now got its watch. In a fresh frame, which cells wait for their ground is not known yet.
        if let Some(caused) =
            caused.filter(|_| if is_fresh { self.viewer.ground.is_whole() } else { has_hiding })
        {
            self.write_caused_actors(&caused);
        }
        self.write_come_into_sight(come_into_sight);
        let control_changed = self.write_control();
        self.is_personal |= control_changed;
        if mem::replace(&mut self.told.commands, commands) != commands {
            self.is_personal = true;
            Op::Commanded(commands).write(self.frame);
        }
        self.heal_if_asked();
        if !self.viewer.ground.is_settled() {
            self.write_urgent_ground();
        }
        if view_moved || control_changed || was_skipped {
            for actor in SmallVec::<[_; 4]>::from_iter(self.source.own_actors()) {
                self.write_at_once(actor);
            }
        }
        self.source.broadcast.blocks.tuner.write_news(is_fresh, self.frame);
        self.fill();
        self.write_loading();
        self.write_checksum();
        ops::write_end(self.frame);
    }

    /// Adds what could wait, as far as there is room: baselines, ground and coarse snapshots.
    #[inline]
    fn fill(&mut self) {
        let live_bits = self.frame.bit_len();
        let limit_bits = self.source.allowance.limit_bits(self.source.broadcast.budget, live_bits);
        // Snapshots would take all that there is, so they come last, and are left half.
        let first_limit_bits = if self.coarse.is_some() && self.source.allowance.pace.is_slow {
            live_bits.midpoint(limit_bits)
        } else {
            limit_bits
        };
        self.write_baselines(first_limit_bits);
        if !self.viewer.ground.is_whole() {
            self.write_ground(first_limit_bits);
        }
        if self.coarse.is_some() {
            self.write_snapshots(limit_bits);
        }
        if let Some(parcels) = self.source.parcels {
            let expected: BTreeSet<_> = self.viewer.ground.expected().collect();
            parcels.review(self.source.confirmed_tick, |subject| match subject {
                Subject::Chunk(chunk) => expected.contains(&chunk),
                Subject::Element(actor, _) => {
                    self.coarse.as_ref().is_some_and(|it| it.entries.contains_key(&actor))
                }
            });
        }
    }

    fn start_view(&mut self) {
        let (regions, except) =
            self.viewer.ground.resume(self.source.confirmed_tick, &self.source.interest.regions);
        if !regions.is_empty() {
            Op::Keep { regions, except }.write(self.frame);
        }
        let change = self.viewer.start(&self.source.broadcast.rules, self.source.interest);
        write_view_change(
            change,
            &self.source.broadcast.rules.locator,
            &mut self.told.last_watch,
            self.frame,
        );
        // Step reads the globals, so they cannot wait.
        let globals = self.globals();
        let seat = self.source.interest.seating.seat(globals).expect("the globals keep their seat");
        self.viewer.take_ahead(seat);
        if !self.write_seat(0, seat.index, false) {
            self.set_apart(globals, Knowledge::Maybe).is_urgent = true;
        } else {
            ops::write_more(false, self.frame);
        }
    }

    /// Says whether the view was centred anew.
    #[inline]
    fn move_view(&mut self, needs_fitting: bool, is_fresh: bool) -> bool {
        let Broadcast { rules, crowds, budget, .. } = &*self.source.broadcast;
        let outlook = self.source.perspective.outlook;
        let (first, _) = outlook.split_eyes();
        let is_on_grid = rules.locator.space().is_some() && first.at.is_some();
        if !is_on_grid && !rules.locator.has_instances() && self.viewer.watch_count() == 1 {
            return false;
        }
        if !needs_fitting && !is_fresh && !self.viewer.has_left_centre(rules, outlook) {
            return false;
        }
        let tell = |change| {
            write_view_change(change, &rules.locator, &mut self.told.last_watch, self.frame)
        };
        self.viewer.centre_on(
            outlook,
            rules,
            self.source.interest,
            *budget,
            |id| crowds.cost(id),
            tell,
        );
        true
    }

    /// Says whether the client's actors or rights have changed.
    #[inline]
    fn write_control(&mut self) -> bool {
        let (world, Perspective { outlook, is_admin }) =
            (self.source.world, self.source.perspective);
        let seated = |seat| outlook.seat(seat).and_then(|actor| world.net_id(actor));
        let (control, others) =
            ((seated(0), is_admin), (1..self.source.broadcast.rules.local_seats).map(seated));
        if mem::replace(&mut self.told.control, control) == control
            && others.clone().eq(self.told.other_seats.iter().copied())
        {
            return false;
        }
        self.told.other_seats = others.collect();
        Op::Control { actor: control.0, is_admin }.write(self.frame);
        for actor in &self.told.other_seats {
            actor.encode(self.frame);
        }
        // A loose actor is exact for its controller from here on, so it must start from the server's state.
        for actor in outlook.actors() {
            if self.source.broadcast.crowds.is_loose(actor) {
                self.write_again(actor);
            }
        }
        true
    }

    /// It heals at most as often as checksums go, so that a client cannot ask for more.
    #[inline]
    fn heal_if_asked(&mut self) {
        if self.told.wants_healing && self.source.has_checksum && self.viewer.ground.is_whole() {
            self.told.wants_healing = false;
            Op::Heal.write(self.frame);
            self.viewer.heal(&self.source.interest.seating, &self.source.interest.regions);
            if let Some(CoarseView { entries, followed, .. }) = self.coarse.as_deref_mut() {
                for actor in followed {
                    let entry = entries.get_mut(actor).expect("a followed actor has an entry");
                    entry.doubt();
                    entry.is_urgent = true;
                }
            }
        }
    }

    /// Tells the client how much is still to come, once that has taken long enough to be worth showing.
    #[inline]
    fn write_loading(&mut self) {
        if self.told.loading_frames == 0 && self.coarse.is_none() && self.viewer.has_all() {
            return;
        }
        let Source { world, broadcast, parcels, .. } = &self.source;
        let frames = self.told.loading_frames.wrapping_add(1).max(1);
        self.told.loading_frames = frames;
        let interval = broadcast.budget.frames_in(LOADING_SECONDS);
        if !frames.is_multiple_of(interval) {
            return;
        }
        let ground: usize =
            self.viewer.ground.missing().map(|chunk| world.chunks.estimate_packed_len(chunk)).sum();
        let unsent = parcels.as_ref().map_or(0, |parcels| parcels.unsent_bytes(|_| true));
        let actors = self.viewer.unsent_actors();
        let bytes = ground + unsent + actors * USUAL_ACTOR_BYTES;
        // What is on its way counts for a byte.
        let bytes = bytes.max(usize::from(!self.viewer.ground.is_whole()));
        let is_told = bytes > 0 && (self.told.is_loading || bytes >= LEAST_LOADING_BYTES);
        if mem::replace(&mut self.told.is_loading, is_told) || is_told {
            Op::Loading(u32::try_from(bytes).unwrap_or(u32::MAX)).write(self.frame);
        }
        if bytes == 0 {
            self.told.loading_frames = 0;
        }
    }

    fn globals(&self) -> ActorId {
        self.source.world.globals().expect("the world came from rules")
    }

    #[inline]
    fn is_own(&self, actor: ActorId) -> bool {
        self.source.own_actors().any(|own| own == actor)
    }

    /// Whether an actor is in the client's view without a seat.
    #[inline]
    fn is_apart(&self, actor: ActorId) -> bool {
        self.coarse.as_ref().is_some_and(|coarse| coarse.entries.contains_key(&actor))
    }

    /// Has the client get an actor by snapshots from now on, unless it does already.
    fn set_apart(&mut self, actor: ActorId, knowledge: Knowledge) -> &mut Entry {
        let net_id =
            self.source.world.net_id(actor).expect("only an actor that exists is set apart");
        let has_secrets =
            self.cleared_for(actor).map(|is_cleared| is_cleared && knowledge == Knowledge::Has);
        self.coarse.get_or_insert_default().add(
            actor,
            net_id,
            knowledge,
            has_secrets,
            self.source.world.tick(),
        )
    }

    /// The same, for an actor that the client has had in a seat until now.
    fn keep_apart(&mut self, actor: ActorId) -> &mut Entry {
        // This frame's snapshots may have made it exact again, in a scope whose snapshots the client does not get.
        let (crowds, seat) =
            (&self.source.broadcast.crowds, self.source.interest.seating.seat(actor));
        let is_behind = crowds.is_loose(actor)
            || seat.is_some_and(|seat| crowds.snapshots(seat.scope).is_some());
        let entry = self.set_apart(actor, Knowledge::Has);
        if is_behind {
            entry.doubt();
        }
        entry
    }

    /// Says whether the client still has an actor from before a restart, just as it is now. The frame must then name it.
    #[inline]
    fn take_kept(&mut self, actor: ActorId) -> bool {
        let Source { world, interest, broadcast, .. } = &self.source;
        let kinds = &broadcast.rules.kinds;
        self.kept.as_mut().is_some_and(|kept| kept.take(actor, &interest.seating))
            && !world.is_globals(actor)
            && !kinds.steps(world, actor)
            && !broadcast.crowds.is_loose(actor)
            && !kinds
                .iter()
                .any(|kind| kind.audience != Audience::All && kind.codec.is_on(world, actor))
    }

    /// Whether the client may know an actor's secrets, for each audience of those.
    fn cleared_for(&self, actor: ActorId) -> [bool; 2] {
        cleared_for(self.source.interest, self.viewer, actor)
    }
}

fn cleared_for(interest: &Interest, viewer: &Viewer, actor: ActorId) -> [bool; 2] {
    let secrets = interest.audiences.of(actor);
    Audience::SECRET.map(|audience| viewer.credentials().open(secrets, audience))
}

fn write_view_change(
    change: ViewChange,
    locator: &Locator,
    last: &mut Address,
    frame: &mut BitWriter,
) {
    match change {
        ViewChange::Watch { address, seats } => {
            Op::Watch { cell: address.cell, previous: last.cell.unwrap_or_default(), seats }
                .write(frame);
            if locator.has_planes() {
                ops::write_plane(address, *last, frame);
            }
            *last = Address { cell: address.cell.or(last.cell), ..address };
        }
        ViewChange::Unwatch { index, of } => {
            Op::Unwatch { scope: Choice { index, of } }.write(frame)
        }
        ViewChange::Forget(region) => Op::Forget { region }.write(frame),
    }
}
