//! The first phase of a tick, in which each actor updates alone. A client can run it exactly, however little of the
//! world it sees.

use std::{
    any::{TypeId, type_name},
    cell::Cell,
    mem,
};

use super::{referee::Referee, tick::Tick};
use crate::{
    flags::{FlagSet, from_bits},
    ids::NetId,
    input::Input,
    math::Random,
    replication::{
        audience::Audience,
        cause::{Maker, Origin},
        held_input::Held,
        tracking::normalize,
    },
    wire::Wire,
    world::{
        ActorId, ActorMap, Element, World,
        ground::{Ground, GroundView, ReachCheck},
    },
};

/// All that a component's update may read. It reaches no other actor, which is why every
/// client that sees this one gets the same result.
pub struct Step<'a, I> {
    tick: &'a Tick<'a, I>,
    world: &'a World,
    actor: ActorId,
    input: &'a I,
    /// Keeps the random numbers of an actor's components apart.
    component: u64,
    audience: Audience,
    own_type: TypeId,
    has_overreached: &'a Cell<bool>,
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
        self.tick.rules.timing.tick_seconds()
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
    /// If `T` is this component, or if some client that runs this update lacks it, and so could not get the same result.
    #[track_caller]
    pub fn get<T: Element>(&self) -> Option<&'a T> {
        let column = self.world.column::<T>()?;
        let audience = self.tick.rules.kinds.audience_of(TypeId::of::<T>());
        let refuse = |advice: &str| -> ! {
            panic!("a step cannot read `{}` with `get`: {advice}", type_name::<T>())
        };
        match audience {
            _ if !column.replicated => {
                refuse("it is server-only, so read it in the Referee, or through `defer`")
            }
            _ if TypeId::of::<T>() == self.own_type => {
                refuse("it is the step's own first argument")
            }
            Audience::Owner if self.audience != audience => refuse(
                "it is a secret, so make this component `owner_only` too, or read it in Interact or the Referee",
            ),
            Audience::Group => refuse("it is a secret, so read it in Interact or the Referee"),
            _ => {}
        }
        column.elements.get(self.actor)
    }

    /// The actor that this one is [attached](World::attach) to, in whose frame its position then is. A step cannot read
    /// that actor, because a client may have this one without it.
    pub fn parent(&self) -> Option<NetId> {
        self.world.parent_id(self.actor)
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
        self.tick.rules.fixed.get()
    }

    /// The ground, as it was when the tick began. See [`Rules::ground`](crate::Rules::ground) for how far to read.
    #[track_caller]
    pub fn ground<G: Ground>(&self) -> GroundView<'a, G> {
        let mut ground = self.world.ground();
        let anchor = self.tick.anchors.and_then(|anchors| anchors(self.actor));
        ground.reach_check =
            anchor.map(|anchor| ReachCheck { anchor, has_failed: self.has_overreached });
        ground
    }

    /// Puts the actor to [sleep](World::sleep) after this tick's updates. It costs no bytes, unless the component is owner-only.
    pub fn sleep(&self) {
        if self.audience == Audience::All {
            self.tick.side_effects.borrow_mut().fall_asleep(self.actor);
        } else {
            self.defer(|world, actor| world.sleep(actor));
        }
    }

    /// Raises a message of up to 256 bytes, such as a sound, on every client that sees the actor. It
    /// costs no bytes. [`Client::take_messages`](crate::Client::take_messages) gives it once, however
    /// often the tick is replayed. One that prediction raised by mistake is not taken back. A larger one
    /// is dropped, with a [`Warning`](crate::Warning).
    ///
    /// # Panics
    /// Unless the rules register `M` with [`Rules::message`](crate::Rules::message).
    #[track_caller]
    pub fn effect<M: Wire + 'static>(&self, message: &M) {
        let maker = Maker { is_secret: self.audience != Audience::All, ..Origin::Step.into() };
        self.tick.side_effects.borrow_mut().raise(
            self.tick.rules,
            self.world,
            self.actor,
            maker,
            message,
        );
    }

    /// Has the server run `action` with this actor, as the tick's Referee phase begins.
    /// This is how an update creates or destroys actors, its own included.
    pub fn defer<R>(&self, action: impl FnOnce(&mut Referee<I>, ActorId) -> R + Send + 'static) {
        if self.tick.anchors.is_some() {
            let actor = self.actor;
            self.tick
                .side_effects
                .borrow_mut()
                .defer(Box::new(move |world| _ = action(world, actor)));
        }
    }
}

pub(crate) fn step_all<T: Element + Wire, I: Input>(
    world: &mut World,
    tick: &Tick<'_, I>,
    component: u64,
    update: fn(&mut T, &Step<'_, I>),
) {
    let mut lent = Lent::<T>::from(world);
    let Lent { world, elements, awake } = &mut lent;
    let world = &**world;
    if let Some(awake) = awake.as_mut().filter(|_| world.has_sleepers()) {
        awake.retain(|actor| !world.is_asleep(actor));
    }
    let idle = I::default();
    let inputs = &world.column::<Held<I>>().expect("the world came from rules").elements;
    let has_overreached = &Cell::new(false);
    let audience = tick.rules.kinds.audience_of(TypeId::of::<T>());
    let locator = &tick.rules.locator;
    let spares_riders = T::HAS_POSITION && locator.wraps_roots_only();
    let step = |actor: ActorId, element: &mut T| {
        let input = inputs.get(actor).map_or(&idle, |held| &held.input);
        update(
            element,
            &Step {
                tick,
                world,
                actor,
                input,
                component,
                audience,
                own_type: TypeId::of::<T>(),
                has_overreached,
            },
        );
        normalize(
            element,
            locator.space().filter(|_| !(spares_riders && locator.is_attached(world, actor))),
        );
        if has_overreached.take() {
            tick.side_effects.borrow_mut().overreach(actor, type_name::<T>());
        }
    };
    match awake.as_ref().filter(|awake| awake.actors().len() < elements.actors().len()) {
        Some(awake) => {
            for &actor in awake.actors() {
                step(
                    actor,
                    elements.get_mut(actor).expect("an actor that updates has the component"),
                );
            }
        }
        None => {
            for (actor, element) in elements.iter_mut() {
                step(actor, element);
            }
        }
    }
}

/// One component's elements, taken out of their world so that the rest of it can be read. No change to them is
/// tracked. They go back even if a step panics, because a host may then save the world.
struct Lent<'a, T: Element> {
    world: &'a mut World,
    elements: ActorMap<T>,
    awake: Option<ActorMap<()>>,
}

impl<'a, T: Element> Lent<'a, T> {
    fn from(world: &'a mut World) -> Self {
        let mut lent =
            Self { world, elements: ActorMap::default(), awake: Some(ActorMap::default()) };
        lent.swap();
        lent
    }

    fn swap(&mut self) {
        let column = self.world.column_mut::<T>().expect("the world came from rules");
        mem::swap(&mut column.elements, &mut self.elements);
        mem::swap(&mut column.awake, &mut self.awake);
    }
}

impl<T: Element> Drop for Lent<'_, T> {
    fn drop(&mut self) {
        self.swap();
    }
}

impl<I> std::fmt::Debug for Step<'_, I> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Step").field("tick", &self.tick.number).finish_non_exhaustive()
    }
}
