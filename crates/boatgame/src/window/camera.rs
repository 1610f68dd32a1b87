//! Places the camera: behind a boat, at a walker's or a hand's eyes, or in free flight. Everything is drawn relative to the
//! camera's focus, so the picture is steady however far it is from the origin.

use boatgame_rules::{Boat, Chart, Spot, Walker};
use glam::{Affine3A, Mat4, Vec2, Vec3, camera::rh};
use wakeline::{Point, math};

const DISTANCE: f32 = 14.0;
const HEIGHT: f32 = 6.5;
/// It looks at this height above the boat.
const TARGET_HEIGHT: f32 = 3.2;
const FIELD_OF_VIEW: f32 = 1.05;
const NEAR: f32 = 0.1;
const FAR: f32 = 1500.0;
/// How quickly it swings in behind the boat, and backs away once land no longer hems it in, per second.
const SWING_RATE: f32 = 2.5;
const BACKING_RATE: f32 = 2.0;
/// It looks out from this height of the boat, which is under any roof that a boat fits under, and keeps this far from land.
const PIVOT_HEIGHT: f32 = 1.3;
const LAND_CLEARANCE: f32 = 0.7;
/// The field casts rays only so far at a time.
const RAY_LENGTH: f32 = 8.0;
/// A tall screen still shows this angle from side to side.
const LEAST_WIDTH_OF_VIEW: f32 = 0.9;
/// The sea is drawn only from above.
const LOWEST_EYE: f32 = 0.2;

/// Where a camera is, and the unit vector along which it looks.
#[derive(Clone, Copy)]
pub struct Pose {
    pub eye: Spot,
    pub forward: Vec3,
}

#[derive(Default)]
pub struct Camera {
    /// The point that is drawn at (0, 0).
    pub focus: Point,
    pub eye: Vec3,
    pub clip_from_world: Mat4,
    pub aspect: f32,
    forward: Option<Vec3>,
    /// The bearing along which it trails a boat, while it does.
    trail: Option<f32>,
    /// How much of the way out from the boat it has gone.
    reach: f32,
}

impl Camera {
    /// It has none until it has been pointed.
    pub fn pose(&self) -> Option<Pose> {
        Some(Pose { eye: Spot::new(self.focus, 0.0) + self.eye, forward: self.forward? })
    }

    /// `yaw` and `pitch` turn it away from looking along the boat.
    pub fn chase(&mut self, boat: &Boat, [yaw, pitch]: [f32; 2], chart: &Chart, dt: f32) {
        let ease = |rate: f32| if self.trail.is_some() { 1.0 - math::exp(-rate * dt) } else { 1.0 };
        let trail = self.trail.unwrap_or(0.0);
        let trail =
            math::wrap_angle(trail + math::wrap_angle(boat.heading - trail) * ease(SWING_RATE));
        let behind =
            -Vec2::from(math::direction(trail + yaw)) * (DISTANCE + boat.velocity.length() * 0.15);
        let pivot = Vec3::Z * PIVOT_HEIGHT;
        let arm = behind.extend(HEIGHT - PIVOT_HEIGHT);
        let free = free_share(chart, Spot::new(boat.at, PIVOT_HEIGHT), arm);
        self.reach = free.min(self.reach + (free - self.reach) * ease(BACKING_RATE));
        let target = Vec3::Z * (TARGET_HEIGHT + DISTANCE * pitch.clamp(-0.6, 0.6));
        self.point(
            chart,
            boat.at,
            pivot + arm * self.reach,
            (target - pivot - arm).normalize(),
            Vec3::Z,
        );
        self.trail = Some(trail);
    }

    pub fn look_as(&mut self, walker: &Walker, chart: &Chart) {
        let eye = walker.eye();
        let forward = walker.look();
        self.point(chart, eye.point, Vec3::Z * eye.z, forward, forward.cross(walker.facing()[1]));
    }

    /// `head` is a hand's, from the middle of the boat at `focus`, with x along their gaze.
    pub fn ride(&mut self, focus: Point, head: Affine3A, chart: &Chart) {
        // Only half of the deck's roll reaches the picture, which is easier on the stomach.
        let up = (Vec3::from(head.z_axis) + Vec3::Z).normalize_or(Vec3::Z);
        self.point(chart, focus, head.translation.into(), head.x_axis.normalize().into(), up);
    }

    fn point(&mut self, chart: &Chart, focus: Point, eye: Vec3, forward: Vec3, up: Vec3) {
        // A spectator can fly into a hill, and a walker be buried.
        let mut eye = eye.with_z(eye.z.max(LOWEST_EYE));
        let mut field = chart.field(focus + eye.truncate());
        while field.is_land(Spot::new(focus, 0.0) + eye) {
            eye.z += LAND_CLEARANCE;
        }
        self.focus = focus;
        self.eye = eye;
        self.forward = Some(forward);
        self.trail = None;
        let height_of_view =
            FIELD_OF_VIEW.max(2.0 * ((LEAST_WIDTH_OF_VIEW / 2.0).tan() / self.aspect).atan());
        self.clip_from_world =
            rh::proj::directx::perspective(height_of_view, self.aspect, NEAR, FAR)
                * rh::view::look_to_mat4(eye, forward, up);
    }

    /// Where a spot is drawn.
    pub fn place(&self, spot: Spot) -> Vec3 {
        spot - Spot::new(self.focus, 0.0)
    }

    /// Whether any of a sphere may be in sight.
    pub fn sees(&self, centre: Vec3, radius: f32) -> bool {
        let [x, y, _, w] = [0, 1, 2, 3].map(|row| self.clip_from_world.row(row));
        [w + x, w - x, w + y, w - y]
            .iter()
            .all(|side| side.dot(centre.extend(1.0)) > -radius * side.truncate().length())
    }
}

/// How much of a way is free of land, with room to spare.
fn free_share(chart: &Chart, from: Spot, way: Vec3) -> f32 {
    let length = way.length();
    let direction = way.normalize();
    let mut starts = (0..)
        .map(|ray| ray as f32 * RAY_LENGTH)
        .take_while(|&start| start < length + LAND_CLEARANCE);
    let hit = starts.find_map(|start| {
        let at = from + direction * start;
        Some(start + RAY_LENGTH * chart.field(at.point).cast(at, direction * RAY_LENGTH)?)
    });
    hit.map_or(1.0, |distance| ((distance - LAND_CLEARANCE) / length).clamp(0.0, 1.0))
}

#[test]
fn it_never_ends_up_in_land_or_behind_it() {
    let setup =
        boatgame_rules::Setup { generator: boatgame_rules::Generator::First, ..Default::default() };
    let game = wakeline::Simulation::new(boatgame_rules::rules(setup), 1).unwrap();
    let chart = Chart::of(game.world(), 1);
    let mut camera = Camera { aspect: 1.0, ..Camera::default() };
    let mut hemmed_in = 0;
    for (island, step) in chart
        .terrain()
        .islands_near(Point::ORIGIN, 700.0)
        .flat_map(|it| (0..200_u8).map(move |step| (it.clone(), f32::from(step))))
    {
        let outward = Vec2::from(math::direction(step * 0.0314));
        let boat = Boat {
            at: island.centre() + outward * (5.5 - island.offshore(outward)),
            heading: step,
            ..Boat::default()
        };
        if chart.is_navigable(boat.at)
            && !chart.field(boat.at).is_land(Spot::new(boat.at, PIVOT_HEIGHT))
        {
            camera.chase(&boat, [step * 0.3, 0.0], &chart, 0.1);
            let eye = camera.pose().unwrap().eye;
            let pivot = Spot::new(boat.at, PIVOT_HEIGHT);
            assert!((0..=10_u8).all(|tenths| {
                !chart.field(eye.point).is_land(eye + (pivot - eye) * f32::from(tenths) / 10.0)
            }));
            hemmed_in += u32::from(camera.reach < 0.7);
        }
    }
    assert!(hemmed_in > 10);
    let peak = chart.terrain().nearest_island(Point::ORIGIN).centre();
    camera.look_as(&Walker { at: Spot::new(peak, 0.0), ..Walker::default() }, &chart);
    assert!(camera.eye.z > 3.0 && !chart.field(peak).is_land(camera.pose().unwrap().eye));
}
