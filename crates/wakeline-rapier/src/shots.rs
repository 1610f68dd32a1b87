//! Judges a shot by the picture that its player aimed in: from the eye that was drawn, at the targets as they were drawn.

use rapier3d::{
    parry::query::RayCast,
    prelude::{self as rapier, Ball, Capsule, Pose, Vector},
};
use wakeline::{ActorId, Element, Input, Interact, Location, Point3, Wire, input::Aim};

use crate::{character::Gait, level::Level, shape::vector};

/// How far from a character's eye its player may have been drawn looking, in metres.
const EYE_TOLERANCE: f32 = 1.0;
/// How far a target can have gone since it was drawn, in metres.
const TARGET_TOLERANCE: f32 = 32.0;

/// Where a player looked from, and which way. Send it as a [`Private`](wakeline::input::Private) part of the input, in the
/// drawn frame of a press. The eye is needed because the picture is a tick or two older than the tick of the press,
/// and at a run that is the width of a head.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ray {
    /// The eye.
    pub from: Point3,
    /// The exact aim.
    pub aim: Aim,
}

impl Input for Ray {}

/// A part of a character.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// The ball around its eye.
    Head,
    /// All below that.
    Body,
}

/// Whom a shot has hit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The target.
    pub actor: ActorId,
    /// Where on it.
    pub part: Part,
    /// How far along the ray, in metres.
    pub distance: f32,
}

impl Ray {
    /// The point so many metres along it.
    pub fn at(&self, distance: f32) -> Point3 {
        self.from + self.aim.direction().map(|axis| axis * distance)
    }

    /// What a client has claimed, as far as it can be believed. It starts at `eye` instead if its own start is over a
    /// metre from there, or behind a wall.
    #[must_use]
    pub fn near(self, eye: Point3, level: &Level) -> Self {
        let is_near = eye.distance(self.from) <= EYE_TOLERANCE && level.is_clear(eye, self.from);
        if is_near { self } else { Self { from: eye, ..self } }
    }

    /// The first part that it meets of a character whose feet are at a point, and how far away that is.
    pub fn meets(&self, gait: &Gait, feet: Point3, range: f32) -> Option<(Part, f32)> {
        // Measured from the feet, the floats are small wherever the two are.
        let ray = rapier::Ray::new((self.from - feet).into(), self.aim.direction().into());
        let neck = gait.height - 2.0 * gait.head_radius;
        let radius = gait.radius.min(neck / 2.0);
        let raised = |height: f32| Pose::from_translation(Vector::Z * height);
        let head = Ball::new(gait.head_radius).cast_ray(
            &raised(neck + gait.head_radius),
            &ray,
            range,
            true,
        );
        let body = Capsule::new_z(neck / 2.0 - radius, radius).cast_ray(
            &raised(neck / 2.0),
            &ray,
            range,
            true,
        );
        let parts = [(Part::Head, head), (Part::Body, body)].into_iter();
        parts
            .filter_map(|(part, distance)| Some((part, distance?)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// The first character that a shot hits within `range` metres, short of the level. Each is taken as the player who
/// controls `shooter` had it drawn, so make them [shown late](wakeline::Rules::shown_late). `gait_of` gets each one's `T` of that
/// moment, and gives nothing for one that cannot be hit, such as a friend.
///
/// Pass a client's ray through [`Ray::near`] first.
///
/// # Panics
/// Unless the rules have a [`Level`] as fixed data.
#[track_caller]
pub fn hitscan<T: Element + Wire, I: Input>(
    world: &mut Interact<'_, I>,
    shooter: ActorId,
    ray: Ray,
    range: f32,
    gait_of: impl Fn(&T) -> Option<Gait>,
) -> Option<Hit> {
    let range =
        world.fixed::<Level>().cast(vector(ray.from), ray.aim.direction().into(), range.max(0.0));
    let (lag, middle) =
        (world.lag_exact(shooter), Location::new(ray.at(range / 2.0), world.instance(shooter)));
    let near = world.around::<T>(middle, range / 2.0 + TARGET_TOLERANCE);
    let hit = |actor| {
        let gait = gait_of(&world.rewound_exact(actor, lag)?)?;
        let (part, distance) =
            ray.meets(&gait, world.rewound_location(actor, lag, shooter)?.at, range)?;
        Some(Hit { actor, part, distance })
    };
    let hits = near.into_iter().filter(|&actor| actor != shooter).filter_map(hit);
    hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
}
