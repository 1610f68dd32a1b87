//! The boat that most workloads steer: a few fields, a cheap step and a bounce, so that a run measures the netcode and
//! little else.

use wakeline::{Point, Random, Stick, Wire, input::StickFilter, math};

use crate::{CELL_SIZE, Pawn, Person, Workload, people::Pads};

const TURN_RATE: f32 = 1.2;
/// How much of the way to the wanted velocity a boat goes in a second.
const RESPONSE: f32 = 2.0;
/// The middle of the harbour.
const PILE: Point = Point::new(1.5 * CELL_SIZE as f64, 1.5 * CELL_SIZE as f64);

/// A boat that steers, and bounces off others.
#[derive(Wire, Clone)]
pub struct Boat {
    /// Where it is.
    #[wire(position)]
    pub at: Point,
    /// In metres a second.
    #[wire(range = -20.0..=20.0, step = 0.01)]
    pub velocity: [f32; 2],
    /// In radians.
    #[wire(angle = 12)]
    pub heading: f32,
}

impl Boat {
    /// In metres a second.
    pub const TOP_SPEED: f32 = 12.0;
}

/// Who steers a boat.
pub enum Helm {
    /// Someone who holds the stick still between random moves.
    Random(Stick),
    /// Someone with an analogue stick.
    Racer(Pads, StickFilter),
}

impl Pawn for Boat {
    type Controls = Stick;
    type Mind = Helm;
    const BOUNCE_DISTANCE: Option<f32> = Some(4.0);

    fn new(at: Point, random: &mut Random) -> Self {
        Self { at, velocity: [0.0; 2], heading: random.between(0.0..std::f32::consts::TAU) }
    }

    fn mind(workload: Workload, person: Person<'_>) -> Helm {
        match workload {
            Workload::Racers => Helm::Racer(person.pads(), StickFilter::default()),
            _ => Helm::Random(Stick::NEUTRAL),
        }
    }

    /// A random move is to any of the 15 rudder values, and one of the top 4 throttle values.
    fn decide(
        &self,
        helm: &mut Helm,
        workload: Workload,
        is_due: bool,
        random: &mut Random,
    ) -> Stick {
        let held = match helm {
            Helm::Random(held) => held,
            Helm::Racer(pads, filter) => {
                let pad = pads.next_tick();
                return filter.read(pad.steer, pad.throttle);
            }
        };
        if is_due {
            let [x, y] = PILE - self.at;
            let rudder = match workload {
                Workload::Pileup => {
                    Stick::new(math::wrap_angle(self.heading - math::atan2(y, x)), 0.0).levels()[0]
                }
                _ => random.below(15) as i8 - 7,
            };
            *held = Stick::from_levels(rudder, random.below(4) as i8 + 4);
        }
        *held
    }

    #[inline]
    fn step(&mut self, stick: &Stick, dt: f32) {
        let [rudder, throttle] = stick.axes();
        self.heading -= rudder * TURN_RATE * dt;
        for (velocity, forward) in self.velocity.iter_mut().zip(math::direction(self.heading)) {
            *velocity += (forward * throttle * Self::TOP_SPEED - *velocity) * RESPONSE * dt;
        }
        self.at += self.velocity.map(|velocity| velocity * dt);
    }

    /// Boats that are closing swap their velocities along the line between them.
    fn bounce([a, b]: [&mut Self; 2], [x, y]: [f32; 2]) {
        let closing = (a.velocity[0] - b.velocity[0]) * x + (a.velocity[1] - b.velocity[1]) * y;
        if closing > 0.0 {
            for (axis, along) in [x, y].into_iter().enumerate() {
                let impulse = along * closing / (x * x + y * y);
                a.velocity[axis] -= impulse;
                b.velocity[axis] += impulse;
            }
        }
    }
}
