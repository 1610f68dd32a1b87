//! A rigid body as an element. All that it does alone happens in Step, which clients replay for nothing, so only its
//! meetings with other bodies cost bytes.

use wakeline::{Input, Point3, Rotation, Step, Wire};

use crate::{
    level::Level,
    shape::{Invalid, Shape, check, check_place},
    solver::{self, State},
};

/// How far a body may reach from its middle, in metres. It bounds the search for those that it touches.
pub(crate) const MAX_REACH: f32 = 4.0;
/// A body that has been calm for this long falls asleep.
const SECONDS_TO_SLEEP: f32 = 0.5;

/// The ways in which a body can move.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Freedom {
    /// All of them.
    Free,
    /// It turns only about the vertical, so it never topples.
    Upright,
    /// It also keeps its height, as in a game in two dimensions.
    Flat,
}

/// What a body is made of.
#[derive(Wire, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Build {
    /// It reaches at most 4 m from its middle.
    pub shape: Shape,
    /// From 0.01 to 100,000 kg. The default is 1.
    pub mass: f32,
    /// From 0 to 10. The default is 0.5, which the level has too. Two things that touch have the mean of theirs.
    pub friction: f32,
    /// From 0 to 1. The default is 0, which the level has too. Two things that touch have the mean of theirs.
    pub bounce: f32,
    /// About the share of its speed and its spin that it loses in a second, from 0 to 100. The default is 0.
    pub drag: f32,
    /// The default is [`Freedom::Free`].
    pub freedom: Freedom,
}

impl Build {
    /// A shape with the defaults.
    pub const fn new(shape: Shape) -> Self {
        Self { shape, mass: 1.0, friction: 0.5, bounce: 0.0, drag: 0.0, freedom: Freedom::Free }
    }

    pub(crate) fn check(&self) -> Result<(), Invalid> {
        self.shape.check()?;
        check("a body's reach from its middle", self.shape.reach(), 0.0..=MAX_REACH)?;
        check("a body's mass", self.mass, 0.01..=1e5)?;
        check("a body's friction", self.friction, 0.0..=10.0)?;
        check("a body's bounce", self.bounce, 0.0..=1.0)?;
        check("a body's drag", self.drag, 0.0..=100.0)
    }
}

/// A rigid body. Register it as a component whose update calls [`advance`](Self::advance), and add
/// [`collide`](crate::collide) to Interact.
///
/// A body that has come to rest falls asleep, and costs nothing until another hits it or its input changes.
/// [Wake](wakeline::World::wake) one that you push or move, and those that lay on it.
#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Body {
    /// Where its middle is.
    #[wire(position)]
    pub at: Point3,
    /// In metres a second, up to 128 along each axis.
    #[wire(range = -128.0..=128.0, step = 0.00390625)]
    pub velocity: [f32; 3],
    /// In radians a second about each axis, up to 128.
    #[wire(range = -128.0..=128.0, step = 0.00390625)]
    pub spin: [f32; 3],
    #[wire(range = -1.0..=1.0, step = 0.0001220703125)]
    pub(crate) quaternion: [f32; 4],
    #[wire(smooth = false)]
    pub(crate) build: Build,
    /// As this tick's step found it. Bodies that turn out to have met go through the tick again from here, together.
    #[wire(smooth = false)]
    start: Start,
    /// For how many ticks it has hardly moved.
    calm_ticks: u8,
}

#[derive(Wire, Clone, Debug, PartialEq)]
struct Start {
    at: Point3,
    #[wire(range = -128.0..=128.0, step = 0.00390625)]
    velocity: [f32; 3],
    #[wire(range = -128.0..=128.0, step = 0.00390625)]
    spin: [f32; 3],
    #[wire(range = -1.0..=1.0, step = 0.0001220703125)]
    quaternion: [f32; 4],
}

impl Body {
    /// One at rest, with its middle at a point. It is refused if anything about it is NaN or out of range.
    pub fn new(build: Build, at: Point3) -> Result<Self, Invalid> {
        build.check()?;
        check_place(at - Point3::ORIGIN)?;
        let (velocity, spin, quaternion) = ([0.0; 3], [0.0; 3], Rotation::IDENTITY.quaternion());
        let start = Start { at, velocity, spin, quaternion };
        Ok(Self { at, velocity, spin, quaternion, build, start, calm_ticks: 0 })
    }

    /// What it is made of.
    pub fn build(&self) -> &Build {
        &self.build
    }

    /// Which way it is turned. With [`set_rotation`](Self::set_rotation), it suits [`Rules::rotation`](wakeline::Rules::rotation).
    pub fn rotation(&self) -> Rotation {
        Rotation::from_quaternion(self.quaternion)
    }

    /// Turns it.
    pub fn set_rotation(&mut self, rotation: Rotation) {
        self.quaternion = rotation.quaternion();
    }

    /// Moves it through the level for a tick. Call it last in its update, after any push from its input. A body that
    /// is [attached](wakeline::World::attach) stays where it is.
    ///
    /// # Panics
    /// Unless the rules have a [`Level`] as fixed data.
    #[track_caller]
    pub fn advance<I: Input>(&mut self, step: &Step<'_, I>) {
        let level = step.fixed::<Level>();
        // A push that is not a number is none.
        self.set_state(self.state());
        self.quantize();
        let is_stuck = step.parent().is_some() || self.build.check().is_err();
        self.calm_ticks =
            if self.state().is_calm() { self.calm_ticks.saturating_add(1) } else { 0 };
        let falls_asleep = f32::from(self.calm_ticks) * step.dt() >= SECONDS_TO_SLEEP;
        if falls_asleep {
            (self.velocity, self.spin, self.calm_ticks) = ([0.0; 3], [0.0; 3], 0);
        }
        let Self { at, velocity, spin, quaternion, .. } = *self;
        self.start = Start { at, velocity, spin, quaternion };
        if falls_asleep && !is_stuck {
            step.sleep();
        } else if !is_stuck {
            self.set_state(solver::advance_alone(level, &self.build, self.state(), step.dt()));
        }
    }

    pub(crate) fn state(&self) -> State {
        State::new(self.at, self.quaternion, self.velocity, self.spin)
    }

    pub(crate) fn start(&self) -> State {
        let Start { at, velocity, spin, quaternion } = self.start;
        State::new(at, quaternion, velocity, spin)
    }

    pub(crate) fn set_state(&mut self, state: State) {
        (self.at, self.quaternion, self.velocity, self.spin) = state.parts();
    }
}
