//! Turns the client's view of the world into the list of meshes to draw in one frame.

use std::sync::Arc;

use boatgame_rules::{
    Boat, Chart, Hand, Prop, PropKind, Shot, Spot, TICK_RATE, Tool, Walker, shovel_target,
};
use glam::{Affine3A, Quat, Vec2, Vec3, vec3};
use wakeline::{ActorId, Point, View};

use super::{
    boats::{Boats, Hull},
    camera::Camera,
    daylight::{Daylight, WorldClock},
    figures::{self, Figures},
    islands::Islands,
    lamps::Lamps,
    marks::Marks,
    mesh::{Colour, Mesh, sized},
    models,
    palette::{IRON, NAVY, WHITE, faded},
    player_input::PlayerInput,
    puffs::Puffs,
    renderer::{Frame, Scene},
    settings::Quality,
    storms::{self, Storms},
    swell::Swell,
};

const GHOST: Colour = [255, 90, 220, 90];
const SHADOW: Colour = faded(NAVY, 120);
/// Beyond this many metres a boat has less trim, and nothing has a shadow.
const DETAIL_DISTANCE: f32 = 80.0;
const LOW_DETAIL_DISTANCE: f32 = 28.0;
const PROPS: [PropKind; 6] = [
    PropKind::Cargo,
    PropKind::Crate,
    PropKind::Barrel,
    PropKind::Buoy,
    PropKind::Chest,
    PropKind::Bottle,
];
/// How high above the deck a hand's eyes are.
const EYE_HEIGHT: f32 = 1.5;

/// Where the server last had the boats and the walkers.
#[derive(Default)]
pub struct Ghosts(Vec<Boat>, Vec<Walker>);

pub fn ghosts(confirmed: &View) -> Ghosts {
    Ghosts(
        confirmed.iter::<Boat>().map(|(_, boat)| boat.clone()).collect(),
        confirmed.iter::<Walker>().map(|(_, walker)| walker.clone()).collect(),
    )
}

/// How a frame is to be seen.
pub struct SceneOptions<'a> {
    pub player_input: &'a PlayerInput,
    pub ghosts: &'a Ghosts,
    pub aspect: f32,
    pub time: f64,
    pub quality: Quality,
    /// Behind the start screen the camera sways, and nothing points the way.
    pub is_backdrop: bool,
}

/// All that lasts from one drawn frame to the next.
pub struct SceneBuilder {
    pub puffs: Puffs,
    camera: Camera,
    islands: Islands,
    lamps: Lamps,
    clock: WorldClock,
    boats: Boats,
    figures: Figures,
    marks: Marks,
    props: [Arc<Mesh>; 6],
    bolt: Arc<Mesh>,
    dock: Arc<Mesh>,
    ball: Arc<Mesh>,
    shadow: Arc<Mesh>,
    last_time: f64,
    detail_distance: f32,
}

impl SceneBuilder {
    pub fn new() -> Self {
        Self {
            puffs: Puffs::default(),
            camera: Camera::default(),
            islands: Islands::new(),
            lamps: Lamps::new(),
            clock: WorldClock::default(),
            boats: Boats::new(),
            figures: Figures::new(),
            marks: Marks::new(),
            props: PROPS.map(|kind| models::prop(kind).into()),
            bolt: storms::bolt().into(),
            dock: models::dock().into(),
            ball: models::ball().into(),
            shadow: models::halo(10, &[(0.0, 255), (0.65, 230), (1.0, 0)]).into(),
            last_time: 0.0,
            detail_distance: DETAIL_DISTANCE,
        }
    }

    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    pub fn scene(&mut self, view: &View, options: &SceneOptions) -> Scene {
        let &SceneOptions { player_input, ghosts, aspect, time, quality, is_backdrop } = options;
        let chart = Chart::of(view, view.seed());
        let dt = (time - self.last_time) as f32;
        self.last_time = time;
        // The view turns at every drawn frame, and not only at every tick.
        let [yaw, pitch] = player_input.look.angles();
        let own = view.me().and_then(|me| view.get::<Walker>(me)).map(|it| Walker {
            yaw,
            pitch,
            ..it.clone()
        });
        let flying = player_input.flying.map(|eye| {
            let upright = Walker { yaw, pitch, ..Walker::default() };
            Walker { at: eye + (upright.at - upright.eye()), ..upright }
        });
        self.camera.aspect = aspect;
        self.detail_distance =
            if quality == Quality::Low { LOW_DETAIL_DISTANCE } else { DETAIL_DISTANCE };
        let seconds = self.clock.advance(dt.into(), view.tick() as f64 / TICK_RATE as f64);
        let swell_at = |focus: Point| Swell::new(focus, seconds, Storms::around(view, focus));
        let hand = view.me().and_then(|me| view.get::<Hand>(me)).map(|it| Hand {
            yaw,
            pitch,
            ..it.clone()
        });
        let ship = view
            .me()
            .and_then(|me| view.parent(me))
            .and_then(|it| Some((it, view.get::<Boat>(it)?)));
        if let Some(boat) = view.me().and_then(|me| view.get::<Boat>(me)) {
            let sway = is_backdrop.then(|| [0.35 + 0.3 * (time / 9.0).sin() as f32, 0.1]);
            self.camera.chase(boat, sway.unwrap_or([yaw, pitch]), &chart, dt);
        } else if let Some((hand, (ship, boat))) = hand.as_ref().zip(ship) {
            let hull =
                Hull::new(boat, Vec3::ZERO, swell_at(boat.at), figures::sunk(view, ship), true);
            let head = Affine3A::from_rotation_translation(
                Quat::from_rotation_y(-pitch),
                Vec3::Z * EYE_HEIGHT,
            );
            self.camera.ride(boat.at, hull.footing(hand) * head, &chart);
        } else if let Some(eyes) = own.as_ref().or(flying.as_ref()) {
            self.camera.look_as(eyes, &chart);
        }
        let swell = swell_at(self.camera.focus);
        let daylight = Daylight::at(seconds).overcast(swell.storms.force(Vec2::ZERO));
        let frame = Frame::new(self.camera.clip_from_world, self.camera.eye, swell, daylight);
        let mut scene = Scene::new(frame, quality);

        let docks = self.draw_islands(&mut scene, view, quality);
        let (camera, boats) = (&self.camera, Boats::in_sight(view, &self.camera, swell));
        self.lamps.draw_towers(&mut scene, &docks);
        self.draw_shadows(&mut scene, view, &chart, swell);
        self.figures.draw_walkers(&mut scene, view, camera, own.as_ref());
        self.draw_things(&mut scene, view, swell);
        self.marks.draw_solid(&mut scene, view, camera, swell);
        self.boats.draw(&mut scene, view, &boats, self.detail_distance);
        self.boats.draw_crews(&mut scene, view, &boats, &self.figures, hand.as_ref());
        self.boats.draw_water(&mut scene, view, &boats);
        let mastheads = Vec::from_iter(boats.iter().map(|boat| boat.hull.masthead()));
        self.lamps.draw_light(&mut scene, [&docks, &mastheads], daylight.night, swell.time);
        swell.storms.draw_lightning(&mut scene, &self.bolt, seconds);
        let target =
            own.filter(|own| own.tool == Tool::Shovel).and_then(|own| shovel_target(&chart, &own));
        let marker = target.map(|at| (sized(self.camera.place(at), 0.12), [255, 255, 255, 110]));
        let is_apart =
            |(ball, _): &(Affine3A, _)| self.camera.eye.distance(ball.translation.into()) > 1.5;
        scene.draw_translucent(
            &self.ball,
            self.puffs.balls(&self.camera, time).chain(marker).filter(is_apart),
        );
        self.draw_ghosts(&mut scene, ghosts, swell);
        if !is_backdrop {
            self.marks.draw_lights(&mut scene, view, camera);
        }
        scene
    }

    /// Gives the place of each dock.
    fn draw_islands(&mut self, scene: &mut Scene, view: &View, quality: Quality) -> Vec<Affine3A> {
        let mut docks = Vec::new();
        for meshed in self.islands.around(view, self.camera.focus, quality) {
            let centre = self.camera.place(Spot::new(meshed.island.centre(), 0.0));
            let dock = meshed.island.dock();
            for tile in
                meshed.tiles.values().filter(|it| self.camera.sees(centre + it.centre, it.radius))
            {
                scene.draw(&tile.mesh, [(Affine3A::from_translation(centre), WHITE)]);
            }
            let root = centre + dock.root.extend(0.0);
            let placed = Affine3A::from_rotation_translation(
                Quat::from_rotation_z(dock.outward.to_angle()),
                root,
            );
            if self.camera.sees(root, 20.0) {
                scene.draw(&self.dock, [(placed, WHITE)]);
            }
            let under_pier = placed
                * Affine3A::from_scale_rotation_translation(
                    vec3(10.5, 3.2, 1.0),
                    Quat::IDENTITY,
                    vec3(8.0, 0.0, 0.04),
                );
            if root.length() < self.detail_distance {
                scene.draw_translucent(&self.shadow, [(under_pier, SHADOW)]);
            }
            docks.push(placed);
        }
        docks
    }

    fn draw_shadows(&self, scene: &mut Scene, view: &View, chart: &Chart, swell: Swell) {
        let boats = view
            .iter::<Boat>()
            .map(|(_, boat)| (Spot::new(boat.at + [-0.55, -0.45], 0.0), boat.heading, [3.3, 2.0]));
        let walkers = view.iter::<Walker>().map(|(_, walker)| (walker.at, 0.0, [0.6; 2]));
        let props = view.iter::<Prop>().map(|(_, prop)| (prop.at, 0.0, [0.95; 2]));
        let near = boats.chain(walkers).chain(props).filter(|(at, ..)| {
            self.camera.place(*at).length() < self.detail_distance
                && self.camera.sees(self.camera.place(*at), 4.0)
        });
        let shadows = near.map(|(at, heading, [length, width])| {
            let above = at + Vec3::Z * 0.4;
            let down = Vec3::Z * -4.0;
            let floor = (at.z > 0.3)
                .then(|| chart.field(at.point).cast(above, down))
                .flatten()
                .map_or(0.0, |share| above.z + down.z * share);
            let place = self.camera.place(Spot::new(at.point, floor.max(0.0) + 0.07));
            let place = place + Vec3::Z * if at.z < 0.3 { swell.bear(place).0 } else { 0.0 };
            (
                Affine3A::from_scale_rotation_translation(
                    vec3(length, width, 1.0),
                    Quat::from_rotation_z(heading),
                    place,
                ),
                SHADOW,
            )
        });
        // The swell can lift one over a swimmer's eyes.
        let is_below = |(shadow, _): &(Affine3A, _)| shadow.translation.z < self.camera.eye.z - 0.3;
        scene.draw_translucent(&self.shadow, shadows.filter(is_below));
    }

    fn draw_things(&self, scene: &mut Scene, view: &View, swell: Swell) {
        for (kind, mesh) in PROPS.into_iter().zip(&self.props) {
            let props = view.iter::<Prop>().filter(|(_, prop)| {
                prop.kind == kind && self.camera.sees(self.camera.place(prop.at), 2.0)
            });
            let place = |(actor, prop): (ActorId, &Prop), (lift, tilt): (f32, Quat)| {
                let turn = tilt * Quat::from_rotation_z(twist(view, actor));
                (
                    Affine3A::from_rotation_translation(
                        turn,
                        self.camera.place(prop.at) + Vec3::Z * lift,
                    ),
                    WHITE,
                )
            };
            let (afloat, ashore): (Vec<_>, Vec<_>) = props.partition(|(_, prop)| prop.at.z < 0.3);
            scene.draw(mesh, ashore.into_iter().map(|it| place(it, (0.0, Quat::IDENTITY))));
            scene.draw_afloat(
                mesh,
                afloat.into_iter().map(|it| place(it, swell.bear(self.camera.place(it.1.at)))),
            );
        }
        // A shot starts at its shooter's eye, where it would fill the picture.
        let shots =
            view.iter::<Shot>().map(|(_, shot)| (self.camera.place(shot.at), shot.ammo.radius()));
        scene.draw(
            &self.ball,
            shots
                .filter(|(at, _)| at.distance(self.camera.eye) > 1.0)
                .map(|(at, radius)| (sized(at, radius), IRON)),
        );
    }

    fn draw_ghosts(&self, scene: &mut Scene, Ghosts(boats, walkers): &Ghosts, swell: Swell) {
        let hulls = boats.iter().map(|boat| {
            let hull =
                Hull::new(boat, self.camera.place(Spot::new(boat.at, 0.0)), swell, 0.0, false);
            (hull.body * sized(Vec3::ZERO, 1.05), GHOST)
        });
        scene.draw_translucent(self.boats.outline(), hulls);
        let apart = walkers
            .iter()
            .filter(|walker| self.camera.place(walker.eye()).distance(self.camera.eye) > 0.6);
        scene.draw_translucent(
            &self.figures.person[0],
            apart.map(|walker| (figures::body(&self.camera, walker), GHOST)),
        );
    }
}

/// Keeps props from all facing one way.
fn twist(view: &View, actor: ActorId) -> f32 {
    view.net_id(actor).map_or(0, |net_id| net_id.get() % 97) as f32
}
