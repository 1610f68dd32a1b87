//! The first phase of a tick, in which each actor updates alone.

use std::{any::type_name, cell::RefCell, mem};

use super::Held;
use crate::{
    ActorId, Element, FlagSet, Input, NetId, Random, Referee, Wire, World,
    flags::from_bits,
    rules::{Rulebook, normalize},
    world::ActorMap,
};

pub(super) type Deferred<I> = Box<dyn FnOnce(&mut Referee<I>) + Send>;

/// What is the same for every actor in one tick.
pub(crate) struct Tick<'a, I> {
    pub(crate) rules: &'a Rulebook<I>,
    pub(crate) number: u64,
    pub(crate) seed: u64,
    /// Only the server has one.
    pub(super) deferred: Option<&'a RefCell<Vec<Deferred<I>>>>,
}

impl<'a, I> Tick<'a, I> {
    /// A tick as a client runs it.
    pub(crate) fn replayed(rules: &'a Rulebook<I>, number: u64, seed: u64) -> Self {
        Self { rules, number, seed, deferred: None }
    }

    pub(crate) fn step(&self, world: &mut World) {
        self.rules.updates.iter().for_each(|update| update(world, self));
    }

    pub(super) fn seconds(&self) -> f32 {
        1.0 / self.rules.ticks_per_second() as f32
    }

    pub(super) fn random(&self) -> Random {
        Random::new(self.seed).keyed(self.number)
    }
}

/// All that a component's update may read. It reaches no other actor, which is why every
/// client that sees this one gets the same result.
pub struct Step<'a, I> {
    tick: &'a Tick<'a, I>,
    world: &'a World,
    actor: ActorId,
    input: &'a I,
    /// Keeps the random numbers of an actor's components apart.
    component: u64,
}

impl<'a, I: Input> Step<'a, I> {
    /// What the actor's player or AI does in this tick.
    #[inline]
    pub fn input(&self) -> &'a I {
        self.input
    }

    /// The length of a tick, in seconds.
    #[inline]
    pub fn dt(&self) -> f32 {
        self.tick.seconds()
    }

    /// The number of this tick.
    #[inline]
    pub fn tick(&self) -> u64 {
        self.tick.number
    }

    /// The world's seed.
    #[inline]
    pub fn seed(&self) -> u64 {
        self.tick.seed
    }

    /// The actor's network id.
    pub fn net_id(&self) -> NetId {
        self.world.net_id(self.actor).expect("the world came from rules, and the actor exists")
    }

    /// Random numbers for this seed, tick, actor and component. Each call starts them over.
    pub fn random(&self) -> Random {
        self.tick.random().keyed(self.net_id().get()).keyed(self.component)
    }

    /// Another element of the same actor. Components registered earlier have already updated.
    ///
    /// # Panics
    /// If `T` does not replicate, because clients could not get the same result.
    #[track_caller]
    pub fn get<T: Element>(&self) -> Option<&'a T> {
        let Some(column) = self.world.column::<T>().filter(|column| column.replicated) else {
            panic!(
                "a step cannot read `{}`: register it with `component` or `container`",
                type_name::<T>()
            )
        };
        column.elements.get(self.actor)
    }

    /// The actor's tags, without the local ones.
    pub fn tags<F: FlagSet>(&self) -> F {
        from_bits(self.world.shared_tag_bits(self.actor))
    }

    /// A global, as it was when the tick began. See [`World::global`].
    #[track_caller]
    pub fn global<T: Element>(&self) -> &'a T {
        self.world.global()
    }

    /// Data given to [`Rules::fixed`](crate::Rules::fixed).
    ///
    /// # Panics
    /// If the rules have no `T`.
    #[track_caller]
    pub fn fixed<T: 'static>(&self) -> &'a T {
        self.tick.rules.fixed_data()
    }

    /// Has the server run `action` with this actor, as the tick's Referee phase begins.
    /// This is how an update creates or destroys actors, its own included.
    pub fn defer<R>(&self, action: impl FnOnce(&mut Referee<I>, ActorId) -> R + Send + 'static) {
        if let Some(deferred) = self.tick.deferred {
            let actor = self.actor;
            deferred.borrow_mut().push(Box::new(move |world| _ = action(world, actor)));
        }
    }
}

pub(crate) fn step_all<T: Element + Wire, I: Input>(
    world: &mut World,
    tick: &Tick<'_, I>,
    component: u64,
    update: fn(&mut T, &Step<'_, I>),
) {
    // Out of the world meanwhile, so that the rest of it can be read. No change is tracked.
    let mut elements = ActorMap::<T>::default();
    swap_elements(world, &mut elements);
    let (idle, inputs) = (I::default(), world.column::<Held<I>>().map(|column| &column.elements));
    for (actor, element) in elements.iter_mut() {
        let input = inputs.and_then(|inputs| inputs.get(actor)).map_or(&idle, |held| &held.0);
        update(element, &Step { tick, world, actor, input, component });
        normalize(element, tick.rules.space);
    }
    swap_elements(world, &mut elements);
}

fn swap_elements<T: Element>(world: &mut World, elements: &mut ActorMap<T>) {
    if let Some(column) = world.column_mut::<T>() {
        mem::swap(&mut column.elements, elements);
    }
}
