//! The parts of the rules that only the server runs: hooks for what happens to players and cells, and its own state.

use std::sync::Arc;

use super::{
    Rules,
    admission::{Gate, SlowGate},
    hiding::Hider,
};
use crate::{
    grid::Cell,
    ids::PlayerId,
    input::Input,
    simulation::{referee::Referee, resources::ResourceType},
    world::ActorId,
};

pub(crate) type Hook<I, Subject> = Arc<dyn Fn(&mut Referee<I>, Subject) + Send + Sync>;
type Priority<I> = Arc<dyn Fn(&Referee<I>, PlayerId, ActorId) -> f32 + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Hooks<I> {
    pub(crate) start: Vec<Hook<I, ()>>,
    pub(crate) load: Vec<Hook<I, u32>>,
    pub(crate) tick: Vec<Hook<I, ()>>,
    pub(crate) admit: Vec<Gate<I>>,
    pub(crate) admit_later: Option<SlowGate<I>>,
    pub(crate) join: Vec<Hook<I, PlayerId>>,
    pub(crate) rejoin: Vec<Hook<I, PlayerId>>,
    pub(crate) leave: Vec<Hook<I, PlayerId>>,
    pub(crate) cell_wake: Vec<Hook<I, Cell>>,
    pub(crate) cell_sleep: Vec<Hook<I, Cell>>,
    pub(crate) priority: Vec<Priority<I>>,
    pub(crate) hiders: Vec<Hider<I>>,
}

impl<I: Input> Rules<I> {
    /// Gives each server a `T` of its own, for state that belongs to no actor and that no client gets, such as
    /// accounts or a physics engine. `make` runs once for each server, before the start hooks, and never on a client.
    /// A [reset](Referee::reset) leaves the value as it is.
    ///
    /// ```
    /// use wakeline::{Rules, Simulation, Stick};
    ///
    /// #[derive(Default)]
    /// struct GuestBook(Vec<String>);
    ///
    /// let rules = Rules::<Stick>::new("inn", 1).resource(GuestBook::default).on_join(|world, player| {
    ///     let name = world.name(player).to_owned();
    ///     world.resource_mut::<GuestBook>().0.push(name);
    /// });
    /// let mut game = Simulation::new(rules, 0)?;
    /// game.join("Ada");
    /// assert_eq!(game.world().resource::<GuestBook>().0, ["Ada"]);
    /// # Ok::<(), wakeline::RulesError>(())
    /// ```
    pub fn resource<T: Send + 'static>(
        mut self,
        make: impl Fn() -> T + Send + Sync + 'static,
    ) -> Self {
        self.resources.push(ResourceType::new(make));
        self
    }

    /// Adds to the phase in which the server decides things, as with scores, spawns and AI.
    /// What it returns is ignored, so it can give up early with `?`.
    pub fn referee<R>(
        mut self,
        referee: impl Fn(&mut Referee<I>) -> R + Send + Sync + 'static,
    ) -> Self {
        self.hooks.tick.push(Arc::new(move |world, ()| _ = referee(world)));
        self
    }

    /// Runs on the server before the first tick, and after a [reset](Referee::reset).
    pub fn on_start<R>(
        mut self,
        hook: impl Fn(&mut Referee<I>) -> R + Send + Sync + 'static,
    ) -> Self {
        self.hooks.start.push(Arc::new(move |world, ()| _ = hook(world)));
        self
    }

    /// Runs on the server when a player joins, and for each after a [reset](Referee::reset). What it returns is ignored.
    pub fn on_join<R>(
        mut self,
        hook: impl Fn(&mut Referee<I>, PlayerId) -> R + Send + Sync + 'static,
    ) -> Self {
        self.hooks.join.push(Arc::new(move |world, player| _ = hook(world, player)));
        self
    }

    /// Runs on the server when a new client takes over a player, by its [key](crate::Client::set_key) or [account](crate::Answer::admit).
    /// The player has their actor still, and the new client's name and greeting.
    pub fn on_rejoin<R>(
        mut self,
        hook: impl Fn(&mut Referee<I>, PlayerId) -> R + Send + Sync + 'static,
    ) -> Self {
        self.hooks.rejoin.push(Arc::new(move |world, player| _ = hook(world, player)));
        self
    }

    /// Runs on the server when a player leaves, or has been away for the whole grace. What the player then still controls or owns
    /// is destroyed, unless another player owns or controls it.
    pub fn on_leave<R>(
        mut self,
        hook: impl Fn(&mut Referee<I>, PlayerId) -> R + Send + Sync + 'static,
    ) -> Self {
        self.hooks.leave.push(Arc::new(move |world, player| _ = hook(world, player)));
        self
    }

    /// Says how much an actor matters to a player whose link cannot carry their whole view. Such a player gets
    /// snapshots of the actors in the cells that they cannot afford, more often the nearer an actor is, and as many
    /// times more often again as this says. The default is 1, and it is kept between 0.01 and 100. The results of
    /// several hooks are multiplied.
    ///
    /// It runs on the server about once for each such snapshot. For a player whose link keeps up, that is only while
    /// an actor's large element is on its way.
    ///
    /// ```
    /// use wakeline::{Rules, Stick, Wire};
    ///
    /// #[derive(Wire, Clone)]
    /// struct Flag;
    ///
    /// let rules = Rules::<Stick>::new("capture", 1)
    ///     .container::<Flag>()
    ///     .priority(|world, _, actor| if world.get::<Flag>(actor).is_some() { 10.0 } else { 1.0 });
    /// ```
    pub fn priority(
        mut self,
        hook: impl Fn(&Referee<I>, PlayerId, ActorId) -> f32 + Send + Sync + 'static,
    ) -> Self {
        self.hooks.priority.push(Arc::new(hook));
        self
    }

    /// Runs on the server when a cell that no player saw comes into someone's view: the time to fill it.
    /// It is for the open world, and not for [instances](Self::instances). A cell's [layers](Self::layers) count as one.
    pub fn on_cell_wake(
        mut self,
        hook: impl Fn(&mut Referee<I>, Cell) + Send + Sync + 'static,
    ) -> Self {
        self.hooks.cell_wake.push(Arc::new(hook));
        self
    }

    /// Runs on the server when a cell leaves the last player's view: the time to clear it.
    pub fn on_cell_sleep(
        mut self,
        hook: impl Fn(&mut Referee<I>, Cell) + Send + Sync + 'static,
    ) -> Self {
        self.hooks.cell_sleep.push(Arc::new(hook));
        self
    }
}
