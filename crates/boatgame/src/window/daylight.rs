//! The world's time of day, and the colours that it gives the sky and all beneath.

use glam::{Vec3, vec3};

/// A whole day and night, in seconds.
const DAY: f64 = 1200.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Daylight {
    /// What every lit colour is multiplied by.
    pub light: Vec3,
    pub haze: Vec3,
    pub zenith: Vec3,
    /// How brightly lamps and stars show, from 0 to 1.
    pub night: f32,
}

const NOON: Daylight = Daylight {
    light: Vec3::ONE,
    haze: vec3(0.79, 0.89, 0.94),
    zenith: vec3(0.22, 0.52, 0.88),
    night: 0.0,
};
const DUSK: Daylight = Daylight {
    light: vec3(1.0, 0.76, 0.68),
    haze: vec3(1.0, 0.68, 0.46),
    zenith: vec3(0.30, 0.30, 0.60),
    night: 0.25,
};
/// The moon is bright enough to sail and to dig by.
const NIGHT: Daylight = Daylight {
    light: vec3(0.34, 0.42, 0.62),
    haze: vec3(0.13, 0.19, 0.34),
    zenith: vec3(0.02, 0.04, 0.14),
    night: 1.0,
};
const DAWN: Daylight = Daylight {
    light: vec3(0.92, 0.80, 0.86),
    haze: vec3(0.98, 0.76, 0.72),
    zenith: vec3(0.36, 0.46, 0.76),
    night: 0.15,
};
/// Each with the second of the day at which it is reached. A server starts in the morning.
const COURSE: [(f64, Daylight); 8] = [
    (0.0, NOON),
    (660.0, NOON),
    (760.0, DUSK),
    (800.0, DUSK),
    (870.0, NIGHT),
    (1050.0, NIGHT),
    (1130.0, DAWN),
    (DAY, NOON),
];

impl Daylight {
    pub fn at(seconds: f64) -> Self {
        let second = seconds % DAY;
        let next = COURSE.partition_point(|&(reached, _)| reached <= second);
        let ((start, from), (end, to)) = (COURSE[next - 1], COURSE[next]);
        let share = ((second - start) / (end - start)) as f32;
        Self {
            light: from.light.lerp(to.light, share),
            haze: from.haze.lerp(to.haze, share),
            zenith: from.zenith.lerp(to.zenith, share),
            night: from.night + (to.night - from.night) * share,
        }
    }

    /// As it is under a storm whose force there is from 0 to 1.
    pub fn overcast(self, force: f32) -> Self {
        let slate = vec3(0.40, 0.45, 0.52) * self.light;
        Self {
            light: self.light * Vec3::ONE.lerp(vec3(0.66, 0.68, 0.72), force),
            haze: self.haze.lerp(slate, force),
            zenith: self.zenith.lerp(slate, force),
            night: self.night,
        }
    }
}

/// The world's time in seconds, which moves at every drawn frame and not only at every tick.
#[derive(Default)]
pub struct WorldClock(f64);

impl WorldClock {
    /// `dt` has passed, and the view's tick is at `ticked`.
    pub fn advance(&mut self, dt: f64, ticked: f64) -> f64 {
        let ahead = self.0 + dt - ticked;
        self.0 = ticked + if ahead.abs() > 1.0 { 0.0 } else { ahead * (1.0 - dt).max(0.0) };
        self.0
    }
}

#[test]
fn the_day_comes_round_with_no_jump() {
    let day = Vec::from_iter((0..=1200).map(|second| Daylight::at(second.into())));
    assert!(day.windows(2).all(|it| it[0].haze.distance(it[1].haze) < 0.02));
    assert_eq!([day[0], day[900], day[1200]], [NOON, NIGHT, NOON]);
}

#[test]
fn the_clock_runs_evenly_between_ticks_and_follows_a_jump() {
    let (mut clock, dt) = (WorldClock::default(), 1.0 / 144.0);
    let mut last = clock.advance(dt, 500.0);
    assert_eq!(last, 500.0);
    for frame in 1..1000 {
        let now = clock.advance(dt, 500.0 + (f64::from(frame) * dt * 60.0).floor() / 60.0);
        assert!((now - last - dt).abs() < 0.05 * dt);
        last = now;
    }
}
