//! Describes what a workload's players steer, and how, apart from any netcode library, so that other libraries can be
//! given the same work.

use wakeline::{Input, Interact, Point, Random, Referee, Rules, Step, Wire, input::Aim};

use crate::{CELL_SIZE, Person, TICK_RATE, Traces, Workload};

/// What each player of a workload steers.
pub trait Pawn: Wire + Clone + Send + Sync + 'static {
    /// What a player does in a tick.
    type Controls: Input;
    /// What a player remembers between ticks.
    type Mind;
    /// Two that are this close [bounce](Self::bounce), if they ever do.
    const BOUNCE_DISTANCE: Option<f32> = None;
    /// Whether other players' are drawn as they were, and not predicted.
    const IS_SHOWN_LATE: bool = false;

    /// A new one at a point.
    fn new(at: Point, random: &mut Random) -> Self;

    /// A player who is about to start.
    fn mind(workload: Workload, person: Person<'_>) -> Self::Mind;

    /// What its player does in the next tick. `is_due` says that it is time for a new stick position.
    fn decide(
        &self,
        mind: &mut Self::Mind,
        workload: Workload,
        is_due: bool,
        random: &mut Random,
    ) -> Self::Controls;

    /// Moves it on by `dt` seconds.
    fn step(&mut self, controls: &Self::Controls, dt: f32);

    /// `offset` is the way from the first to the second.
    fn bounce(_both: [&mut Self; 2], _offset: [f32; 2]) {}

    /// The player's exact aim, if their last decision was to shoot.
    fn aimed_shot(_mind: &Self::Mind) -> Option<Aim> {
        None
    }

    /// The aim that the server has for a shot, if these controls shoot.
    fn revealed_shot(_controls: &Self::Controls, _world: &Referee<Self::Controls>) -> Option<Aim> {
        None
    }

    /// Where it is.
    fn at(&self) -> Point {
        self.position().expect("every pawn has a position")
    }

    /// A new one anywhere in a world that is `cells` wide.
    fn anywhere(cells: u32, random: &mut Random) -> Self {
        let at = Point::ORIGIN + [(); 2].map(|()| random.between(0.0..cells as f32 * CELL_SIZE));
        Self::new(at, random)
    }
}

/// The people at the controls.
pub struct Players<P: Pawn> {
    workload: Workload,
    seed: u64,
    traces: Option<Traces>,
    random: Random,
    minds: Vec<Option<P::Mind>>,
}

impl<P: Pawn> Players<P> {
    /// As many as are asked for their controls.
    pub fn new(workload: Workload, seed: u64) -> Self {
        Self { workload, seed, traces: None, random: Random::new(seed), minds: Vec::new() }
    }

    /// Has them play these recordings, in place of the generators.
    #[must_use]
    pub fn with_traces(self, traces: Option<Traces>) -> Self {
        Self { traces, ..self }
    }

    /// A player's memory, once they have been asked for their controls.
    pub fn mind(&self, player: usize) -> Option<&P::Mind> {
        self.minds.get(player)?.as_ref()
    }

    /// What one of them does in this tick.
    pub fn controls(&mut self, player: usize, pawn: &P) -> P::Controls {
        self.minds.resize_with(self.minds.len().max(player + 1), || None);
        let chance = self.workload.changes_per_second() / TICK_RATE as f32;
        let is_due = chance > 0.0 && (self.minds[player].is_none() || self.random.chance(chance));
        let person = Person { player, seed: self.seed, traces: self.traces.as_ref() };
        let mind = self.minds[player].get_or_insert_with(|| P::mind(self.workload, person));
        pawn.decide(mind, self.workload, is_due, &mut self.random)
    }
}

/// The rules of a world that is `cells` wide.
pub fn rules<P: Pawn>(cells: u32) -> Rules<P::Controls> {
    let rules = Rules::new("workload", 1)
        .grid(CELL_SIZE, 1)
        .wrap(cells, cells)
        .component(|pawn: &mut P, step: &Step<P::Controls>| pawn.step(step.input(), step.dt()))
        .interact(bounce::<P>)
        .on_join(move |world, player| {
            let pawn = P::anywhere(cells, world.random());
            world.spawn_for(player, pawn)
        });
    if P::IS_SHOWN_LATE { rules.shown_late::<P>() } else { rules }
}

pub(crate) fn bounce<P: Pawn>(world: &mut Interact<P::Controls>) {
    let Some(distance) = P::BOUNCE_DISTANCE else { return };
    for pair in world.pairs::<P>(distance) {
        if let Some(both) = world.get_many_mut([pair.a, pair.b]) {
            P::bounce(both, pair.offset);
        }
    }
}
