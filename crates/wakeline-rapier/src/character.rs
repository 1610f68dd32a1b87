//! Someone on foot. They meet only the level, so they move in Step, and cost no corrections.

use rapier3d::{
    control::{CharacterAutostep, CharacterLength, KinematicCharacterController},
    parry::query::ShapeCastOptions,
    prelude::{Capsule, Pose, QueryPipeline, Ray, Vector},
};
use wakeline::{Point3, Wire, math};

use crate::{
    level::Level,
    shape::{Invalid, check, check_place, point, vector, within},
};

/// The gap that a character keeps to the level, in metres. It is far more than a position is rounded by.
const SKIN: f32 = 0.02;
const TOP_SPEED: f32 = 64.0;

/// A character's size, and how it moves. Start from [`Gait::HUMAN`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gait {
    /// Of its body, from 0.05 to 10 m.
    pub radius: f32,
    /// From its feet to the top of its head, from two radii to 40 m.
    pub height: f32,
    /// Of its head, which is a ball around its eye. It is at most the body's.
    pub head_radius: f32,
    /// The highest stair that it walks up.
    pub step_height: f32,
    /// The steepest slope that it walks up, in radians.
    pub steepest: f32,
    /// In metres a second, up to 64, here and below.
    pub speed: f32,
    /// Upward, as it jumps.
    pub jump_speed: f32,
    /// How fast it changes speed on the ground, in metres a second in each second.
    pub acceleration: f32,
    /// The same in the air.
    pub air_acceleration: f32,
}

impl Gait {
    /// A runner who is 1.8 m tall.
    pub const HUMAN: Self = Self {
        radius: 0.4,
        height: 1.8,
        head_radius: 0.2,
        step_height: 0.35,
        steepest: 0.8,
        speed: 6.0,
        jump_speed: 6.5,
        acceleration: 60.0,
        air_acceleration: 12.0,
    };

    /// Where the eye is of a character whose feet are at a point.
    pub fn eye(&self, feet: Point3) -> Point3 {
        feet + [0.0, 0.0, self.height - self.head_radius]
    }

    fn check(&self) -> Result<(), Invalid> {
        check("a gait's radius", self.radius, 0.05..=10.0)?;
        check("a gait's height", self.height, 2.0 * self.radius..=40.0)?;
        check("a gait's head radius", self.head_radius, 0.0..=self.radius)?;
        check("a gait's step height", self.step_height, 0.0..=self.height)?;
        check("a gait's steepest slope", self.steepest, 0.0..=1.5)?;
        check("a gait's speed", self.speed, 0.0..=TOP_SPEED)?;
        check("a gait's jump speed", self.jump_speed, 0.0..=TOP_SPEED)?;
        check("a gait's acceleration", self.acceleration, 0.0..=1e6)?;
        check("a gait's air acceleration", self.air_acceleration, 0.0..=1e6)
    }

    fn controller(&self, keeps_to_ground: bool) -> KinematicCharacterController {
        let stair = CharacterLength::Absolute(self.step_height + SKIN);
        KinematicCharacterController {
            up: Vector::Z,
            offset: CharacterLength::Absolute(SKIN),
            autostep: Some(CharacterAutostep {
                max_height: stair,
                min_width: CharacterLength::Absolute(self.radius / 4.0),
                include_dynamic_bodies: false,
            }),
            max_slope_climb_angle: self.steepest,
            min_slope_slide_angle: self.steepest,
            snap_to_ground: keeps_to_ground.then_some(stair),
            ..KinematicCharacterController::default()
        }
    }
}

/// An upright capsule that walks, climbs stairs and jumps. Make it the `#[wire(position)]` field of a component.
///
/// Characters pass through each other, and through bodies.
#[derive(Wire, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Character {
    /// Where its feet are.
    #[wire(position)]
    pub at: Point3,
    /// In metres a second. Add to it for a push.
    #[wire(range = -64.0..=64.0, step = 0.015625)]
    pub velocity: [f32; 3],
    /// Whether it stands on something.
    pub is_grounded: bool,
}

impl Character {
    /// One at rest, with its feet at a point. It is refused if that is out of range, or the gait makes no sense.
    pub fn new(gait: &Gait, at: Point3) -> Result<Self, Invalid> {
        gait.check()?;
        check_place(at - Point3::ORIGIN)?;
        Ok(Self { at, velocity: [0.0; 3], is_grounded: false })
    }

    /// Moves it on by `dt` seconds. `wish` is the way that it tries to go, with a length of one for full speed.
    /// It `jumps` only from the ground.
    ///
    /// # Panics
    /// If the gait is one that [`new`](Self::new) refuses.
    #[track_caller]
    pub fn walk(&mut self, level: &Level, gait: &Gait, wish: [f32; 2], jumps: bool, dt: f32) {
        if let Err(error) = gait.check() {
            panic!("{error}");
        }
        let wanted = within([wish[0], wish[1], 0.0], 1.0).clamp_length_max(1.0) * gait.speed;
        let mut velocity = within(self.velocity, TOP_SPEED);
        let grip = if self.is_grounded { gait.acceleration } else { gait.air_acceleration };
        velocity += (wanted - velocity.with_z(0.0)).clamp_length_max(grip * dt);
        if jumps && self.is_grounded {
            velocity.z = gait.jump_speed;
        }
        // It has not moved, so what it stands on is still there.
        if self.is_grounded && velocity == Vector::ZERO {
            self.velocity = [0.0; 3];
            return;
        }
        let is_rising = velocity.z > 0.0;
        // On the ground it is snapped down instead. Pressing it into a floor would slow it.
        if !self.is_grounded || is_rising {
            velocity.z -= level.gravity() * dt;
        }

        let middle = Vector::Z * (gait.height / 2.0);
        let capsule = Capsule::new_z(gait.height / 2.0 - gait.radius, gait.radius - SKIN);
        let pose = Pose::from_translation(vector(self.at) + middle);
        let way = velocity * dt;
        let (queries, flattest_wall) = (level.queries(), math::cos(gait.steepest));
        let stair = pose.translation.z - middle.z + gait.step_height + SKIN;
        let controller = gait.controller(self.is_grounded && !is_rising);
        let moved = controller.move_shape(dt, &queries, &capsule, &pose, way, |contact| {
            let (normal, is_low) = (contact.hit.normal1, contact.hit.witness1.z <= stair);
            // A floor or a stair takes no speed along it. A wall or a ceiling does.
            if normal.z < flattest_wall && !(self.is_grounded && is_low) {
                velocity -= normal * velocity.dot(normal).min(0.0);
            }
        });
        let pose = Pose::from_translation(pose.translation + moved.translation);
        let footing =
            (moved.grounded && !is_rising).then(|| footing(&queries, gait, &capsule, pose));
        // The controller calls it grounded a little early, where it would then hover.
        let drop = footing.flatten().filter(|_| !self.is_grounded).unwrap_or(0.0);
        self.at = point(pose.translation - middle - Vector::Z * drop);
        self.is_grounded = footing.flatten().is_some();
        self.velocity = velocity.with_z(if self.is_grounded { 0.0 } else { velocity.z }).into();
    }
}

/// How far a character is above a floor that it can stand on. The controller takes a cliff for one too.
fn footing(queries: &QueryPipeline<'_>, gait: &Gait, capsule: &Capsule, pose: Pose) -> Option<f32> {
    let is_floor = |normal: Vector| normal.z >= math::cos(gait.steepest);
    let reach = ShapeCastOptions {
        max_time_of_impact: 5.0 * SKIN,
        stop_at_penetration: false,
        ..ShapeCastOptions::default()
    };
    if let Some((_, hit)) = queries.cast_shape(&pose, -Vector::Z, capsule, reach)
        && is_floor(hit.normal1)
    {
        return Some((hit.time_of_impact - SKIN).max(0.0));
    }
    // It may be on the edge of a stair.
    let (down, reach) =
        (Ray::new(pose.translation, -Vector::Z), gait.height / 2.0 + gait.step_height + SKIN);
    queries
        .cast_ray_and_get_normal(&down, reach, true)
        .filter(|(_, hit)| is_floor(hit.normal))
        .map(|_| 0.0)
}
