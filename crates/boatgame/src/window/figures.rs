//! Draws people, and what those on foot hold.

use std::{f32::consts::FRAC_PI_2, sync::Arc};

use boatgame_rules::{Captain, Cargo, Health, PropKind, Tool, Walker};
use glam::{Affine3A, Vec3, vec3};
use wakeline::{ActorId, View};

use super::{
    camera::Camera,
    mesh::{Colour, Mesh, sized},
    models,
    palette::{PAINTS, WHITE},
    renderer::Scene,
};

const TOOLS: [Tool; 2] = [Tool::Shovel, Tool::Sling];

pub struct Figures {
    /// What takes a person's colour, and the rest.
    pub person: [Arc<Mesh>; 2],
    tools: [Arc<Mesh>; 2],
    chest: Arc<Mesh>,
}

impl Figures {
    pub fn new() -> Self {
        Self {
            person: [models::person_paint().into(), models::person_trim().into()],
            tools: TOOLS.map(|tool| models::tool(tool).into()),
            chest: models::prop(PropKind::Chest).into(),
        }
    }

    pub fn draw_people(&self, scene: &mut Scene, people: &[(Affine3A, Colour)]) {
        scene.draw(&self.person[0], people.iter().copied());
        scene.draw(&self.person[1], people.iter().map(|&(body, _)| (body, WHITE)));
    }

    /// `own` is the player's walker, as they look now.
    pub fn draw_walkers(
        &self,
        scene: &mut Scene,
        view: &View,
        camera: &Camera,
        own: Option<&Walker>,
    ) {
        let others = || view.iter::<Walker>().filter(|(actor, _)| Some(*actor) != view.me());
        let fallen =
            |actor| Affine3A::from_rotation_y(-FRAC_PI_2 * (8.0 * sunk(view, actor)).min(1.0));
        let bodies =
            others().map(|(actor, it)| (body(camera, it) * fallen(actor), colour(view, actor)));
        self.draw_people(scene, &Vec::from_iter(bodies));
        let carries = |actor| view.get::<Cargo>(actor).is_some();
        let theirs = others().filter(|(actor, _)| carries(*actor));
        let theirs = theirs.map(|(_, it)| body(camera, it) * sized(vec3(0.5, 0.0, 0.95), 0.7));
        // The player's own keeps out of the way of their aim.
        let own_chest = own.filter(|_| view.me().is_some_and(carries));
        let own_chest = own_chest.map(|it| head(camera, it) * sized(vec3(0.75, 0.35, -0.36), 0.4));
        scene.draw(&self.chest, theirs.chain(own_chest).map(|place| (place, WHITE)));
        for (tool, mesh) in TOOLS.into_iter().zip(&self.tools) {
            let theirs = others()
                .filter(|(actor, _)| sunk(view, *actor) == 0.0)
                .map(|(_, walker)| (walker, vec3(0.15, -0.36, -0.55)));
            let holders = theirs.chain(own.map(|own| (own, vec3(0.3, -0.22, -0.22))));
            scene.draw(
                mesh,
                holders.filter(|(walker, _)| walker.tool == tool).map(|(walker, hand)| {
                    let thrust = Vec3::X * 0.012 * f32::from(walker.rest_ticks.min(6));
                    (head(camera, walker) * Affine3A::from_translation(hand + thrust), WHITE)
                }),
            );
        }
    }
}

/// Its x is along the walker's gaze.
fn head(camera: &Camera, walker: &Walker) -> Affine3A {
    let (forward, left) = (walker.look(), walker.facing()[1]);
    Affine3A::from_cols(
        forward.into(),
        left.into(),
        forward.cross(left).into(),
        camera.place(walker.eye()).into(),
    )
}

pub fn body(camera: &Camera, walker: &Walker) -> Affine3A {
    let [forward, left, up] = walker.facing();
    let stoop = walker.height() / Walker::default().height();
    Affine3A::from_cols(
        forward.into(),
        left.into(),
        (up * stoop).into(),
        camera.place(walker.at).into(),
    )
}

/// The colour of an actor's captain.
pub fn colour(view: &View, actor: ActorId) -> Colour {
    view.get::<Captain>(actor).map_or(WHITE, |it| PAINTS[usize::from(it.colour) % PAINTS.len()].1)
}

/// How far an actor has gone down, from 0 to 1.
pub fn sunk(view: &View, actor: ActorId) -> f32 {
    view.get::<Health>(actor).map_or(0.0, Health::sunk)
}
