//! The player of `shooter` and `shooter16`: a walker with three buttons, whom a person's keys and mouse move.

use wakeline::{
    Input, Point, Random, Referee, Stick, Wire,
    input::{Aim, Buttons, CoarseAim},
};

use crate::{Hands, Pawn, Person, Source, Stride, Walker, Workload};

bitflags::bitflags! {
    /// A shooter's buttons.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Actions: u8 {
        /// Jumps.
        const JUMP = 1;
        /// Shoots, in every tick in which it is down.
        const FIRE = 2;
        /// Crouches.
        const CROUCH = 4;
    }
}

/// The type in which a game sends its aim.
pub trait Sight: Input + Copy + Sync {
    /// Whether the game shows others late, as one that judges shots by their exact aim would.
    const IS_SHOWN_LATE: bool = false;

    /// What is sent of `aim`.
    fn send(aim: Aim, is_shot: bool) -> Self;

    /// What every machine knows of the aim.
    fn relayed(self) -> Aim;

    /// What the server knows of it.
    fn revealed(self, world: &Referee<Combat<Self>>) -> Aim;
}

impl Sight for Aim {
    fn send(aim: Aim, _: bool) -> Self {
        aim
    }

    fn relayed(self) -> Aim {
        self
    }

    fn revealed(self, _: &Referee<Combat<Self>>) -> Aim {
        self
    }
}

impl<const BITS: u32> Sight for CoarseAim<BITS> {
    const IS_SHOWN_LATE: bool = true;

    fn send(aim: Aim, is_shot: bool) -> Self {
        if is_shot { Self::with_exact(aim) } else { Self::new(aim) }
    }

    fn relayed(self) -> Aim {
        self.get()
    }

    fn revealed(self, world: &Referee<Combat<Self>>) -> Aim {
        world.reveal(self.exact())
    }
}

/// A shooter's controls.
#[derive(Wire, Input, Clone, Default)]
pub struct Combat<S> {
    /// Right and forward.
    pub stick: Stick,
    /// Where they look.
    pub aim: S,
    /// What they hold and press.
    pub buttons: Buttons<Actions>,
}

/// Someone on foot, who runs the way they look, and can be seen to jump, fire and crouch.
#[derive(Wire, Clone)]
pub struct Shooter<S> {
    /// Where they are.
    #[wire(position)]
    pub at: Point,
    /// Where they look, as it is relayed.
    pub aim: S,
    /// The bits of the [`Actions`] that they hold.
    #[wire(range = 0..=7)]
    pub actions: u8,
}

/// The person who plays a shooter.
pub struct Gunner {
    source: Source<Hands>,
    /// What they did in the last tick.
    pub hands: Hands,
    buttons: Buttons<Actions>,
}

fn shoots(buttons: Buttons<Actions>) -> bool {
    (buttons.down() | buttons.pressed()).contains(Actions::FIRE)
}

impl<S: Sight> Pawn for Shooter<S> {
    type Controls = Combat<S>;
    type Mind = Gunner;
    const IS_SHOWN_LATE: bool = S::IS_SHOWN_LATE;

    fn new(at: Point, _: &mut Random) -> Self {
        Self { at, aim: S::default(), actions: 0 }
    }

    fn mind(_: Workload, person: Person<'_>) -> Gunner {
        Gunner { source: person.hands(), hands: Hands::default(), buttons: Buttons::default() }
    }

    fn decide(&self, gunner: &mut Gunner, _: Workload, _: bool, _: &mut Random) -> Combat<S> {
        gunner.hands = gunner.source.next_tick();
        let Hands { keys, aim, actions } = gunner.hands;
        gunner.buttons.update(actions);
        Combat { stick: keys, aim: S::send(aim, shoots(gunner.buttons)), buttons: gunner.buttons }
    }

    fn step(&mut self, combat: &Combat<S>, dt: f32) {
        let aim = combat.aim.relayed();
        let mut walker = Walker { at: self.at, aim };
        walker.step(&Stride { stick: combat.stick, aim }, dt);
        *self =
            Self { at: walker.at, aim: S::send(aim, false), actions: combat.buttons.down().bits() };
    }

    fn aimed_shot(gunner: &Gunner) -> Option<Aim> {
        shoots(gunner.buttons).then_some(gunner.hands.aim)
    }

    fn revealed_shot(combat: &Combat<S>, world: &Referee<Combat<S>>) -> Option<Aim> {
        shoots(combat.buttons).then(|| combat.aim.revealed(world))
    }
}
