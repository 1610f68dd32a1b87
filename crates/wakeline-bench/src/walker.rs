//! The first-person player of the `walkers` workload. A mouse changes its aim at every tick, which is the costliest
//! kind of input to relay.

use wakeline::{
    Input, Point, Random, Stick, Wire,
    input::{Aim, AimTracker},
    math,
};

use crate::{Pawn, Person, TICK_RATE, Workload};

const SPEED: f32 = 6.0;
/// The fastest that a mouse turns the view, about the vertical and up or down, in radians a second.
const TURN_RATES: [f32; 2] = [3.0, 0.5];
/// How much of the way to its wanted speed a mouse goes in a tick.
const EASING: f32 = 0.1;

/// Someone on foot, who runs the way they look.
#[derive(Wire, Clone)]
pub struct Walker {
    /// Where they are.
    #[wire(position)]
    pub at: Point,
    /// Where they look.
    pub aim: Aim,
}

/// A walker's controls.
#[derive(Wire, Input, Clone, Default)]
pub struct Stride {
    /// Right and forward.
    pub stick: Stick,
    /// Where they look.
    pub aim: Aim,
}

#[derive(Clone, Default)]
pub struct KeysAndMouse {
    stick: Stick,
    mouse: AimTracker,
    rates: [f32; 2],
    wanted_rates: [f32; 2],
}

impl Pawn for Walker {
    type Controls = Stride;
    type Mind = KeysAndMouse;

    fn new(at: Point, _: &mut Random) -> Self {
        Self { at, aim: Aim::default() }
    }

    fn mind(_: Workload, _: Person<'_>) -> KeysAndMouse {
        KeysAndMouse::default()
    }

    fn decide(
        &self,
        devices: &mut KeysAndMouse,
        _: Workload,
        is_due: bool,
        random: &mut Random,
    ) -> Stride {
        if is_due {
            devices.stick = Stick::new(random.below(3) as f32 - 1.0, 1.0);
            devices.wanted_rates = TURN_RATES.map(|most| random.between(-most..most));
        }
        for (rate, wanted) in devices.rates.iter_mut().zip(devices.wanted_rates) {
            *rate += (wanted - *rate) * EASING;
        }
        let [yaw, pitch] = devices.rates.map(|rate| rate / TICK_RATE as f32);
        devices.mouse.turn(yaw, pitch);
        Stride { stick: devices.stick, aim: devices.mouse.aim() }
    }

    fn step(&mut self, stride: &Stride, dt: f32) {
        let [right, ahead] = stride.stick.direction();
        let [x, y] = math::direction(stride.aim.yaw());
        self.at += [ahead * x + right * y, ahead * y - right * x].map(|axis| axis * SPEED * dt);
        self.aim = stride.aim;
    }
}
