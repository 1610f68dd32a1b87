//! Runs rapier for one tick on a few bodies and the level near them. Each run starts from nothing, so its result
//! depends on the bodies alone.

use rapier3d::{parry::bounding_volume::BoundingVolume, prelude::*};
use wakeline::Point3;

use crate::{
    body::{Build, Freedom},
    level::Level,
    shape::{RANGE, point, rotation, vector, within},
};

/// Things that are closer than this, in metres, may touch. It is a little over rapier's own margin.
pub(crate) const MARGIN: f32 = 0.03;
const TOP_SPEED: f32 = 128.0;
/// A body is calm below these, in metres and radians a second. Gravity adds more than that in a tick.
const CALM_SPEED: f32 = 0.06;
const CALM_SPIN: f32 = 0.15;

#[derive(Clone, Copy)]
pub(crate) struct State {
    pub(crate) pose: Pose,
    velocity: Vector,
    spin: Vector,
}

impl State {
    pub(crate) fn new(
        at: Point3,
        quaternion: [f32; 4],
        velocity: [f32; 3],
        spin: [f32; 3],
    ) -> Self {
        Self {
            pose: Pose::from_parts(vector(at), rotation(quaternion)),
            velocity: within(velocity, TOP_SPEED),
            spin: within(spin, TOP_SPEED),
        }
    }

    /// A body that has got to the edge of the range stops there.
    pub(crate) fn parts(self) -> (Point3, [f32; 4], [f32; 3], [f32; 3]) {
        let is_inside = self.pose.translation.abs().max_element() < RANGE;
        let [velocity, spin] =
            [self.velocity, self.spin].map(|it| if is_inside { it.into() } else { [0.0; 3] });
        (point(self.pose.translation), self.pose.rotation.to_array(), velocity, spin)
    }

    pub(crate) fn is_calm(&self) -> bool {
        self.velocity.length() < CALM_SPEED && self.spin.length() < CALM_SPIN
    }

    /// How far it can go in so many seconds, by itself.
    pub(crate) fn travel(&self, gravity: f32, dt: f32) -> f32 {
        (self.velocity.length() + gravity * dt) * dt
    }

    /// A box around all that the body can touch in so many seconds, by itself.
    pub(crate) fn swept(&self, build: &Build, gravity: f32, dt: f32) -> Aabb {
        let turning = (self.spin.length() * dt).min(1.0) * build.shape.reach();
        let turning = if matches!(build.shape, crate::Shape::Ball { .. }) { 0.0 } else { turning };
        let here = build.shape.shared().compute_aabb(&self.pose);
        here.loosened(self.travel(gravity, dt) + turning + MARGIN)
    }

    /// The same, changed as `from` would be to give `to`.
    pub(crate) fn shifted(self, from: Self, to: Self) -> Self {
        let translation = self.pose.translation + to.pose.translation - from.pose.translation;
        let rotation = to.pose.rotation * from.pose.rotation.inverse() * self.pose.rotation;
        Self {
            pose: Pose::from_parts(translation, rotation.normalize()),
            velocity: self.velocity + to.velocity - from.velocity,
            spin: self.spin + to.spin - from.spin,
        }
    }

    /// Without what its freedom forbids.
    fn constrained(mut self, freedom: Freedom) -> Self {
        if freedom != Freedom::Free {
            self.spin *= Vector::Z;
        }
        if freedom == Freedom::Flat {
            self.velocity.z = 0.0;
        }
        self
    }
}

/// One body of a run.
pub(crate) struct Member<'a> {
    pub(crate) build: &'a Build,
    pub(crate) state: State,
    pub(crate) is_fixed: bool,
}

/// What a run did to a body.
pub(crate) struct Outcome {
    pub(crate) state: State,
    /// Whether another body pushed it.
    pub(crate) was_pushed: bool,
}

pub(crate) fn advance_alone(level: &Level, build: &Build, state: State, dt: f32) -> State {
    let state = state.constrained(build.freedom);
    let swept = state.swept(build, level.gravity(), dt);
    if level.queries().intersect_aabb_conservative(swept).next().is_some() {
        return solve(level, &[Member { build, state, is_fixed: false }], dt)[0].state;
    }
    // Most of a run's cost is setting it up, and flight needs none.
    let fall = if build.freedom == Freedom::Flat {
        Vector::ZERO
    } else {
        Vector::Z * -level.gravity() * dt
    };
    let translation = state.pose.translation + (state.velocity + fall / 2.0) * dt;
    let rotation = Rotation::from_scaled_axis(state.spin * dt) * state.pose.rotation;
    let kept = 1.0 / (1.0 + build.drag * dt);
    State {
        pose: Pose::from_parts(translation, rotation.normalize()),
        velocity: (state.velocity + fall) * kept,
        spin: state.spin * kept,
    }
}

/// The members must come in the same order on every machine.
pub(crate) fn solve(level: &Level, members: &[Member<'_>], dt: f32) -> Vec<Outcome> {
    let mut world = PhysicsWorld { gravity: Vector::Z * -level.gravity(), ..PhysicsWorld::new() };
    world.integration_parameters.dt = dt;
    // A body that is hit can go as fast as what hits it, or by bouncing twice that.
    let fastest = members.iter().map(|it| it.state.travel(level.gravity(), dt)).fold(0.0, f32::max);
    let slack = if members.len() > 1 { 2.0 * fastest } else { 0.0 };
    let (queries, mut solids, mut handles) = (level.queries(), Vec::new(), Vec::new());
    for &Member { build, state, is_fixed } in members {
        let state = state.constrained(build.freedom);
        let (turns, rises) = (build.freedom == Freedom::Free, build.freedom != Freedom::Flat);
        let body = if is_fixed { RigidBodyBuilder::fixed() } else { RigidBodyBuilder::dynamic() }
            .pose(state.pose)
            .linvel(state.velocity)
            .angvel(state.spin)
            .linear_damping(build.drag)
            .angular_damping(build.drag)
            .enabled_rotations(turns, turns, true)
            .enabled_translations(true, true, rises)
            .gyroscopic_forces_enabled(false)
            .soft_ccd_prediction(state.travel(level.gravity(), dt));
        let collider = ColliderBuilder::new(build.shape.shared())
            .mass(build.mass)
            .friction(build.friction)
            .restitution(build.bounce);
        handles.push(world.insert(body, collider));
        let swept = state.swept(build, level.gravity(), dt).loosened(slack);
        solids.extend(queries.intersect_aabb_conservative(swept).filter(|_| !is_fixed));
    }
    solids.sort_unstable_by_key(|(handle, _)| handle.into_raw_parts());
    solids.dedup_by_key(|(handle, _)| *handle);
    for (_, solid) in solids {
        let collider =
            ColliderBuilder::new(solid.shared_shape().clone()).position(*solid.position());
        world.insert_collider(collider, None);
    }
    world.step();

    let is_body = |collider: ColliderHandle| world.colliders[collider].parent().is_some();
    let outcome = |(body, collider): (RigidBodyHandle, ColliderHandle)| {
        let body = &world.bodies[body];
        let state = State { pose: *body.position(), velocity: body.linvel(), spin: body.angvel() };
        let was_pushed = world.contact_pairs_with(collider).any(|pair| {
            is_body(pair.collider1)
                && is_body(pair.collider2)
                && pair.total_impulse_magnitude() > 0.0
        });
        Outcome { state, was_pushed }
    };
    handles.into_iter().map(outcome).collect()
}
