//! Draws what points the way in the scene: rings on the water, shafts of light, a race's buoys and a treasure's cross.

use std::{f32::consts::FRAC_PI_4, sync::Arc};

use boatgame_rules::{
    Cargo, Course, Flotsam, Prop, PropKind, Racer, Spot, Terrain, own_boat, vessel_of,
};
use glam::{Affine3A, Quat, Vec3, vec3};
use wakeline::View;

use super::{
    camera::Camera,
    goal::{goal, treasure_map},
    mesh::{Colour, Mesh, sized},
    models,
    palette::{CORAL, GOLD, WHITE, faded},
    renderer::Scene,
    swell::Swell,
};

/// A treasure's cross shows from this many metres.
const CROSS_DISTANCE: f32 = 22.0;

pub struct Marks {
    ring: Arc<Mesh>,
    beacon: Arc<Mesh>,
    buoy: Arc<Mesh>,
    cross: Arc<Mesh>,
}

impl Marks {
    pub fn new() -> Self {
        let mut cross = Mesh::default();
        for turn in [FRAC_PI_4, -FRAC_PI_4] {
            cross.placed(Affine3A::from_rotation_z(turn), |mesh| {
                mesh.block([-1.1, -0.16, -0.1], [1.1, 0.16, 0.2], CORAL)
            });
        }
        Self {
            ring: models::halo(48, &[(0.88, 0), (0.98, 170), (1.0, 0)]).into(),
            beacon: models::beacon().into(),
            buoy: models::race_buoy().into(),
            cross: cross.into(),
        }
    }

    pub fn draw_solid(&self, scene: &mut Scene, view: &View, camera: &Camera, swell: Swell) {
        let mut courses = Vec::from_iter(view.iter::<Racer>().map(|(_, racer)| racer.course));
        courses.sort();
        courses.dedup();
        let terrain = Terrain::of(view, view.seed());
        for island in courses.into_iter().filter_map(|course| terrain.island_in(course)) {
            let course = Course::round(&island);
            let buoys = course.marks().iter().take(usize::from(Course::MARKS) - 1).map(|&mark| {
                let at = camera.place(Spot::new(mark, 0.0));
                let (lift, tilt) = swell.bear(at);
                (Affine3A::from_rotation_translation(tilt, at + Vec3::Z * lift), WHITE)
            });
            scene.draw_afloat(&self.buoy, buoys);
        }
        let cross = treasure_map(view).map(|map| camera.place(map.spot));
        let cross = cross.filter(|at| at.length() < CROSS_DISTANCE);
        scene.draw(&self.cross, cross.map(|at| (Affine3A::from_translation(at), WHITE)));
    }

    /// Everyone sees a light over a chest, whoever has it.
    pub fn draw_lights(&self, scene: &mut Scene, view: &View, camera: &Camera) {
        let goal = goal(view).map(|goal| (camera.place(Spot::new(goal.at, 0.09)), goal));
        let ring = goal.as_ref().and_then(|(at, goal)| Some((sized(*at, goal.ring?), GOLD)));
        scene.draw_glowing(&self.ring, ring);
        let own = view.me().and_then(|me| own_boat(view, me)).map(|own| vessel_of(view, own));
        let is_others = |actor| Some(actor) != own && Some(actor) != view.me();
        let carriers =
            view.iter::<Cargo>().filter(|&(actor, cargo)| cargo.chests() > 0 && is_others(actor));
        let carriers = carriers.filter_map(|(actor, _)| view.locate(actor));
        let carriers = carriers.map(|it| (camera.place(Spot::new(it.at.flat(), 3.0)), 60.0, CORAL));
        let props = view.iter::<Prop>().filter_map(|(actor, prop)| {
            let (height, colour) = match prop.kind {
                PropKind::Chest => (60.0, CORAL),
                PropKind::Bottle => (9.0, WHITE),
                _ => view.get::<Flotsam>(actor).map(|_| (14.0, GOLD))?,
            };
            Some((camera.place(prop.at), height, colour))
        });
        let goal = goal.filter(|(_, goal)| goal.shines).map(|(at, _)| (at, 130.0, GOLD));
        scene.draw_glowing(&self.beacon, goal.into_iter().chain(carriers).chain(props).map(shaft));
    }
}

/// It widens with distance, and is gone by the time that it would be in the way.
fn shaft((at, height, colour): (Vec3, f32, Colour)) -> (Affine3A, Colour) {
    let width = 0.3 + at.length() * 0.008;
    let opacity = ((at.length() - 14.0) * 4.0).clamp(0.0, 120.0);
    let place =
        Affine3A::from_scale_rotation_translation(vec3(width, width, height), Quat::IDENTITY, at);
    (place, faded(colour, opacity as u8))
}
