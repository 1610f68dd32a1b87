//! Turns the client's view of the world into the list of meshes to draw in one frame.

use std::{f32::consts::FRAC_PI_2, sync::Arc};

use boatgame_rules::{
    Boat, Captain, Cargo, Chart, Flotsam, Health, MOORING_RADIUS, Prop, PropKind, Shot, Spot,
    TICK_RATE, Tool, Walker, shovel_target,
};
use glam::{Affine3A, EulerRot, Quat, Vec3, vec3};
use wakeline::{ActorId, View, math};

use super::{
    camera::Camera,
    daylight::{Daylight, WorldClock},
    hud,
    islands::Islands,
    lamps::Lamps,
    mesh::{Colour, Mesh},
    models,
    palette::{GOLD, IRON, NAVY, PAINTS, WHITE, faded},
    player_input::PlayerInput,
    puffs::Puffs,
    renderer::{Frame, Scene},
    settings::Quality,
    swell::Swell,
};

/// Boats shrink away between these distances, inside the edge of what the server tells of.
const BOAT_FADE: [f32; 2] = [205.0, 235.0];
const GHOST: Colour = [255, 90, 220, 90];
const SHADOW: Colour = faded(NAVY, 120);
/// Beyond this many metres a boat has less trim, and nothing has a shadow.
const DETAIL_DISTANCE: f32 = 80.0;
const LOW_DETAIL_DISTANCE: f32 = 28.0;
/// Where each contract's crate stands on deck.
const STOWAGE: [Vec3; 3] =
    [vec3(-1.2, 0.0, 0.95), vec3(-1.2, 0.05, 1.65), vec3(-1.15, -0.04, 2.35)];
const PROPS: [PropKind; 4] = [PropKind::Cargo, PropKind::Crate, PropKind::Barrel, PropKind::Buoy];
const TOOLS: [Tool; 2] = [Tool::Shovel, Tool::Sling];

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
    /// What takes the captain's colour, then the rest, and of a boat the rest from afar.
    boat: [Arc<Mesh>; 3],
    person: [Arc<Mesh>; 2],
    props: [Arc<Mesh>; 4],
    tools: [Arc<Mesh>; 2],
    dock: Arc<Mesh>,
    wake: Arc<Mesh>,
    ball: Arc<Mesh>,
    shadow: Arc<Mesh>,
    ring: Arc<Mesh>,
    beacon: Arc<Mesh>,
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
            boat: [
                models::boat_paint().into(),
                models::boat_trim().into(),
                models::far_boat_trim().into(),
            ],
            person: [models::person_paint().into(), models::person_trim().into()],
            props: PROPS.map(|kind| models::prop(kind).into()),
            tools: TOOLS.map(|tool| models::tool(tool).into()),
            dock: models::dock().into(),
            wake: models::wake().into(),
            ball: models::ball().into(),
            shadow: models::halo(10, &[(0.0, 255), (0.65, 230), (1.0, 0)]).into(),
            ring: models::halo(48, &[(0.88, 0), (0.98, 170), (1.0, 0)]).into(),
            beacon: models::beacon().into(),
            last_time: 0.0,
            detail_distance: DETAIL_DISTANCE,
        }
    }

    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    pub fn scene(&mut self, view: &View, options: &SceneOptions) -> Scene {
        let &SceneOptions { player_input, ghosts, aspect, time, quality, is_backdrop } = options;
        let chart = Chart::new(view.seed(), view.ground());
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
        if let Some(boat) = view.me().and_then(|me| view.get::<Boat>(me)) {
            let sway = is_backdrop.then(|| [0.35 + 0.3 * (time / 9.0).sin() as f32, 0.1]);
            self.camera.chase(boat, sway.unwrap_or([yaw, pitch]), &chart, dt);
        } else if let Some(eyes) = own.as_ref().or(flying.as_ref()) {
            self.camera.look_as(eyes, &chart);
        }
        let camera = &self.camera;
        let seconds = self.clock.advance(dt.into(), view.tick() as f64 / TICK_RATE as f64);
        let (swell, daylight) = (Swell::new(camera.focus, seconds), Daylight::at(seconds));
        let mut scene =
            Scene::new(Frame::new(camera.clip_from_world, camera.eye, swell, daylight), quality);

        let docks = self.draw_islands(&mut scene, view, quality);
        self.lamps.draw_towers(&mut scene, &docks);
        self.draw_shadows(&mut scene, view, &chart, swell);
        self.draw_people(&mut scene, view, own.as_ref());
        self.draw_things(&mut scene, view, swell);
        let boats = self.draw_boats(&mut scene, view, swell);
        self.lamps.draw_light(&mut scene, [&docks, &boats], daylight.night, swell.time);
        let target =
            own.filter(|own| own.tool == Tool::Shovel).and_then(|own| shovel_target(&chart, &own));
        let marker = target.map(|at| (ball(self.camera.place(at), 0.12), [255, 255, 255, 110]));
        let is_apart =
            |(ball, _): &(Affine3A, _)| self.camera.eye.distance(ball.translation.into()) > 1.5;
        scene.draw_translucent(
            &self.ball,
            self.puffs.balls(&self.camera, time).chain(marker).filter(is_apart),
        );
        self.draw_ghosts(&mut scene, ghosts, swell);
        if !is_backdrop {
            self.draw_goals(&mut scene, view);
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

    /// Gives the place of each that is in sight.
    fn draw_boats(&self, scene: &mut Scene, view: &View, swell: Swell) -> Vec<Affine3A> {
        let boats = view.iter::<Boat>().map(|(actor, boat)| {
            (actor, Hull::of(boat, &self.camera, swell, sunk(view, actor), colour(view, actor)))
        });
        let boats: Vec<_> = boats
            .filter(|(_, hull)| self.camera.sees(hull.body.translation.into(), 15.0))
            .collect();
        let hulls = |is_near| {
            boats
                .iter()
                .map(|(_, hull)| hull)
                .filter(move |it| (it.body.translation.length() < self.detail_distance) == is_near)
        };
        scene.draw_afloat(&self.boat[0], boats.iter().map(|(_, hull)| (hull.body, hull.colour)));
        scene.draw_afloat(&self.boat[1], hulls(true).map(|hull| (hull.body, WHITE)));
        scene.draw_afloat(&self.boat[2], hulls(false).map(|hull| (hull.body, WHITE)));
        let crates = boats.iter().flat_map(|(actor, hull)| {
            let places = STOWAGE
                .into_iter()
                .take(view.get::<Cargo>(*actor).map_or(0, |cargo| cargo.0.len()));
            places.map(|at| (hull.body * ball(at, 0.82), WHITE))
        });
        scene.draw_afloat(&self.props[0], crates);
        scene.draw_translucent(
            &self.wake,
            boats
                .iter()
                .filter(|(_, hull)| hull.foam > 0)
                .map(|(_, hull)| (hull.wake, faded(WHITE, hull.foam))),
        );
        boats.iter().map(|(_, hull)| hull.body).collect()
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
        scene.draw_translucent(&self.shadow, shadows);
    }

    /// A ring on the water where the player should moor, and a shaft of light over it and over cargo that floats.
    fn draw_goals(&self, scene: &mut Scene, view: &View) {
        let goal =
            hud::goal(view).map(|island| self.camera.place(Spot::new(island.mooring(), 0.09)));
        scene.draw_glowing(&self.ring, goal.map(|at| (ball(at, MOORING_RADIUS), GOLD)));
        let flotsam = view
            .query::<(&Flotsam, &Prop)>()
            .map(|(_, (_, prop))| (self.camera.place(prop.at), 14.0));
        let shafts = goal.map(|at| (at, 130.0)).into_iter().chain(flotsam).map(|(at, height)| {
            // It widens with distance, and is gone by the time that it would be in the way.
            let width = 0.3 + at.length() * 0.008;
            let opacity = ((at.length() - 18.0) * 2.0).clamp(0.0, 120.0);
            (
                Affine3A::from_scale_rotation_translation(
                    vec3(width, width, height),
                    Quat::IDENTITY,
                    at,
                ),
                faded(GOLD, opacity as u8),
            )
        });
        scene.draw_glowing(&self.beacon, shafts);
    }

    fn draw_people(&self, scene: &mut Scene, view: &View, own: Option<&Walker>) {
        let others = || view.iter::<Walker>().filter(|(actor, _)| Some(*actor) != view.me());
        let fallen =
            |actor| Affine3A::from_rotation_y(-FRAC_PI_2 * (8.0 * sunk(view, actor)).min(1.0));
        let bodies = || {
            others().map(|(actor, walker)| (self.body(walker) * fallen(actor), colour(view, actor)))
        };
        scene.draw(&self.person[0], bodies());
        scene.draw(&self.person[1], bodies().map(|(body, _)| (body, WHITE)));
        for (tool, mesh) in TOOLS.into_iter().zip(&self.tools) {
            let theirs = others()
                .filter(|(actor, _)| sunk(view, *actor) == 0.0)
                .map(|(_, walker)| (walker, vec3(0.15, -0.36, -0.55)));
            let holders = theirs.chain(own.map(|own| (own, vec3(0.3, -0.22, -0.22))));
            scene.draw(
                mesh,
                holders.filter(|(walker, _)| walker.tool == tool).map(|(walker, hand)| {
                    let forward = walker.look();
                    let left = walker.facing()[1];
                    let eye = Affine3A::from_cols(
                        forward.into(),
                        left.into(),
                        forward.cross(left).into(),
                        self.camera.place(walker.eye()).into(),
                    );
                    let thrust = Vec3::X * 0.012 * f32::from(walker.rest_ticks.min(6));
                    (eye * Affine3A::from_translation(hand + thrust), WHITE)
                }),
            );
        }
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
                .map(|(at, radius)| (ball(at, radius), IRON)),
        );
    }

    fn draw_ghosts(&self, scene: &mut Scene, Ghosts(boats, walkers): &Ghosts, swell: Swell) {
        let hulls = boats.iter().map(|boat| {
            (
                Hull::of(boat, &self.camera, swell, 0.0, GHOST).body
                    * Affine3A::from_scale(Vec3::splat(1.05)),
                GHOST,
            )
        });
        scene.draw_translucent(&self.boat[0], hulls);
        let apart = walkers
            .iter()
            .filter(|walker| self.camera.place(walker.eye()).distance(self.camera.eye) > 0.6);
        scene.draw_translucent(&self.person[0], apart.map(|walker| (self.body(walker), GHOST)));
    }

    fn body(&self, walker: &Walker) -> Affine3A {
        let [forward, left, up] = walker.facing();
        let stoop = walker.height() / Walker::default().height();
        Affine3A::from_cols(
            forward.into(),
            left.into(),
            (up * stoop).into(),
            self.camera.place(walker.at).into(),
        )
    }
}

fn ball(at: Vec3, radius: f32) -> Affine3A {
    Affine3A::from_scale_rotation_translation(Vec3::splat(radius), Quat::IDENTITY, at)
}

fn colour(view: &View, actor: ActorId) -> Colour {
    view.get::<Captain>(actor).map_or(WHITE, |it| PAINTS[usize::from(it.colour) % PAINTS.len()].1)
}

fn sunk(view: &View, actor: ActorId) -> f32 {
    view.get::<Health>(actor).map_or(0.0, Health::sunk)
}

/// Keeps props from all facing one way.
fn twist(view: &View, actor: ActorId) -> f32 {
    view.net_id(actor).map_or(0, |net_id| net_id.get() % 97) as f32
}

struct Hull {
    body: Affine3A,
    wake: Affine3A,
    colour: Colour,
    foam: u8,
}

impl Hull {
    /// Bobbing and leaning are only in the picture.
    fn of(boat: &Boat, camera: &Camera, swell: Swell, sunk: f32, colour: Colour) -> Self {
        let at = camera.place(Spot::new(boat.at, 0.0));
        let pace = (boat.velocity.dot(boat.forward()) / Boat::TOP_SPEED).clamp(0.0, 1.0);
        let size = ((BOAT_FADE[1] - at.length()) / (BOAT_FADE[1] - BOAT_FADE[0])).clamp(0.0, 1.0);
        let (lift, tilt) = swell.bear(at);
        let (at, pitch, roll) =
            (at + Vec3::Z * lift, -0.09 * pace - 0.9 * sunk, -0.22 * boat.turn * pace);
        let rotation = tilt * Quat::from_euler(EulerRot::ZYX, boat.heading, pitch, roll);
        let course =
            Quat::from_rotation_z(math::atan2(boat.velocity.y, boat.velocity.x) - 0.25 * boat.turn);
        let bow = at + (boat.forward() * 1.9 * size).extend(0.0);
        Self {
            body: Affine3A::from_scale_rotation_translation(
                Vec3::splat(size),
                rotation,
                at - Vec3::Z * 5.0 * sunk * sunk,
            ),
            wake: Affine3A::from_scale_rotation_translation(
                vec3(0.3 + 0.7 * pace, 1.0, 1.0) * size,
                course,
                bow,
            ),
            colour,
            foam: (255.0 * (2.0 * pace).min(1.0)) as u8,
        }
    }
}
