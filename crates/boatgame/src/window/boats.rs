//! Draws the boats, with their cargo, pennants and wakes, and the people on the deck of one that has a crew.

use std::sync::Arc;

use boatgame_rules::{
    Boat, Cargo, Contract, Crew, Hand, Load, PropKind, Rig, Spot, Station, Tag, crew_of,
};
use glam::{Affine3A, EulerRot, Quat, Vec3, vec3};
use wakeline::{ActorId, View, math};

use super::{
    camera::Camera,
    figures::{Figures, colour, sunk},
    mesh::{Colour, Mesh, sized},
    models,
    palette::{GOLD, PAINTS, SEA, WHITE, faded},
    renderer::Scene,
    swell::Swell,
};

/// Boats shrink away between these distances, inside the edge of what the server tells of.
const BOAT_FADE: [f32; 2] = [205.0, 235.0];
/// Where the first crate stands on a lone captain's boat, and on one with a crew.
const STOWAGE: [Vec3; 2] = [vec3(-1.2, 0.0, 0.95), vec3(-1.75, 0.0, 1.1)];
const HELM: Vec3 = vec3(-3.0, 0.0, Hand::DECK_HEIGHT);
const MOST_PENNANTS_DRAWN: u32 = 8;

/// Where a boat is drawn. Bobbing and leaning are only in the picture.
#[derive(Clone, Copy)]
pub struct Hull {
    pub body: Affine3A,
    wake: Affine3A,
    foam: u8,
    has_crew: bool,
}

impl Hull {
    /// `at` is its place from the camera's focus.
    pub fn new(boat: &Boat, at: Vec3, swell: Swell, sunk: f32, has_crew: bool) -> Self {
        let pace = (boat.velocity.dot(boat.forward()) / Boat::TOP_SPEED).clamp(0.0, 1.0);
        let size = ((BOAT_FADE[1] - at.length()) / (BOAT_FADE[1] - BOAT_FADE[0])).clamp(0.0, 1.0);
        let (lift, tilt) = swell.bear(at);
        let (scale, lean) = if has_crew { (Crew::BOAT_SCALE, 0.4) } else { (1.0, 1.0) };
        let at = at + Vec3::Z * (lift - 0.15 * boat.water);
        let (pitch, roll) = (-0.09 * pace * lean - 0.9 * sunk, -0.22 * boat.turn * pace * lean);
        let rotation = tilt * Quat::from_euler(EulerRot::ZYX, boat.heading, pitch, roll);
        let course =
            Quat::from_rotation_z(math::atan2(boat.velocity.y, boat.velocity.x) - 0.25 * boat.turn);
        let bow = at + (boat.forward() * 1.9 * size * scale).extend(0.0);
        Self {
            body: Affine3A::from_scale_rotation_translation(
                Vec3::splat(size),
                rotation,
                at - Vec3::Z * 5.0 * sunk * sunk,
            ),
            wake: Affine3A::from_scale_rotation_translation(
                vec3(0.3 + 0.7 * pace, 1.0, 1.0) * size * scale,
                course,
                bow,
            ),
            foam: (255.0 * (2.0 * pace).min(1.0)) as u8,
            has_crew,
        }
    }

    /// The top of its mast.
    pub fn masthead(&self) -> Affine3A {
        self.body * Affine3A::from_translation(models::MASTHEADS[usize::from(self.has_crew)])
    }

    /// Where a hand on its deck stands, and faces.
    pub fn footing(&self, hand: &Hand) -> Affine3A {
        let at = vec3(hand.at.x() as f32, hand.at.y() as f32, Hand::DECK_HEIGHT);
        self.body * Affine3A::from_rotation_translation(Quat::from_rotation_z(hand.yaw), at)
    }
}

/// A boat that is in sight.
pub struct Placed {
    actor: ActorId,
    pub hull: Hull,
}

pub struct Boats {
    /// For a lone captain and for a crew: what takes the captain's colour, and the rest.
    kinds: [[Arc<Mesh>; 2]; 2],
    far_trim: Arc<Mesh>,
    /// Of a parcel, of freight and of treasure.
    loads: [Arc<Mesh>; 3],
    gun: Arc<Mesh>,
    bucket: Arc<Mesh>,
    pennant: Arc<Mesh>,
    bilges: [Arc<Mesh>; 2],
    wake: Arc<Mesh>,
}

impl Boats {
    pub fn new() -> Self {
        Self {
            kinds: [
                [models::boat_paint().into(), models::boat_trim().into()],
                [models::ship_paint().into(), models::ship_trim().into()],
            ],
            far_trim: models::far_boat_trim().into(),
            loads: [
                models::prop(PropKind::Cargo),
                models::freight(),
                models::prop(PropKind::Chest),
            ]
            .map(Arc::new),
            gun: models::gun().into(),
            bucket: models::bucket().into(),
            pennant: models::pennant().into(),
            bilges: [false, true].map(|has_crew| models::bilge(has_crew).into()),
            wake: models::wake().into(),
        }
    }

    pub fn in_sight(view: &View, camera: &Camera, swell: Swell) -> Vec<Placed> {
        let placed = view.iter::<Boat>().map(|(actor, boat)| {
            let (at, has_crew) =
                (camera.place(Spot::new(boat.at, 0.0)), view.get::<Crew>(actor).is_some());
            Placed { actor, hull: Hull::new(boat, at, swell, sunk(view, actor), has_crew) }
        });
        placed.filter(|it| camera.sees(it.hull.body.translation.into(), 15.0)).collect()
    }

    /// The shape of a lone captain's boat.
    pub fn outline(&self) -> &Arc<Mesh> {
        &self.kinds[0][0]
    }

    pub fn draw(&self, scene: &mut Scene, view: &View, boats: &[Placed], detail_distance: f32) {
        let is_far =
            |it: &&Placed| !it.hull.has_crew && it.hull.body.translation.length() > detail_distance;
        for (has_crew, [paint, trim]) in [false, true].into_iter().zip(&self.kinds) {
            let of_kind = || boats.iter().filter(|it| it.hull.has_crew == has_crew);
            scene.draw_afloat(paint, of_kind().map(|it| (it.hull.body, colour(view, it.actor))));
            scene.draw_afloat(
                trim,
                of_kind().filter(|it| !is_far(it)).map(|it| (it.hull.body, WHITE)),
            );
        }
        scene.draw_afloat(
            &self.far_trim,
            boats.iter().filter(is_far).map(|it| (it.hull.body, WHITE)),
        );
        let stowed = Vec::from_iter(boats.iter().flat_map(|boat| stowage(view, boat)));
        for (kind, mesh) in self.loads.iter().enumerate() {
            scene
                .draw_afloat(mesh, stowed.iter().filter(|it| it.0 == kind).map(|it| (it.1, WHITE)));
        }
        let pennants = boats.iter().flat_map(|boat| {
            let count = view.get::<Rig>(boat.actor).map_or(0, |rig| rig.pennants);
            (0..count.min(MOST_PENNANTS_DRAWN)).map(|index| {
                // They hang on two stays, and so show from astern.
                let side = if index % 2 == 0 { 1.0 } else { -1.0 };
                let along = vec3(0.0, 0.3 * side, -0.36) * (index / 2 + 1) as f32;
                let colour = if index < 2 { GOLD } else { PAINTS[index as usize - 2].1 };
                (boat.hull.masthead() * Affine3A::from_translation(along), colour)
            })
        });
        scene.draw_afloat(&self.pennant, pennants);
    }

    /// `own` is the player's hand, as they look now.
    pub fn draw_crews(
        &self,
        scene: &mut Scene,
        view: &View,
        boats: &[Placed],
        figures: &Figures,
        own: Option<&Hand>,
    ) {
        let mut people: Vec<(Affine3A, Colour)> = Vec::new();
        for &Placed { actor, hull } in boats.iter().filter(|it| it.hull.has_crew) {
            let mut aim = Quat::IDENTITY;
            let aboard =
                crew_of(view, actor).into_iter().filter(|&it| !view.has_any(it, Tag::MOORED));
            for member in aboard {
                let is_me = Some(member) == view.me();
                let Some(hand) = own.filter(|_| is_me).or(view.get::<Hand>(member)) else {
                    if member == actor {
                        people.push((
                            hull.body * Affine3A::from_translation(HELM),
                            colour(view, actor),
                        ));
                    }
                    continue;
                };
                let footing = hull.footing(hand);
                people.extend((!is_me).then(|| (footing, colour(view, member))));
                let swing = f32::from(hand.rest_ticks.min(30)) / 30.0;
                match hand.station() {
                    _ if hand.carries => scene.draw_afloat(
                        &self.loads[1],
                        [(footing * sized(vec3(0.8, 0.0, 1.02), 0.55), WHITE)],
                    ),
                    Station::Bilge => {
                        let at = vec3(0.85, -0.42 - 0.3 * swing, 1.08 + 0.25 * swing);
                        let held = Affine3A::from_rotation_translation(
                            Quat::from_rotation_x(1.6 * swing),
                            at,
                        );
                        scene.draw_afloat(&self.bucket, [(footing * held, WHITE)])
                    }
                    Station::Bow => {
                        aim = Quat::from_euler(EulerRot::ZYX, hand.yaw, -hand.pitch, 0.0)
                    }
                    Station::Hold => {}
                }
            }
            let mount =
                Affine3A::from_rotation_translation(aim, vec3(Hand::GUN[0], 0.0, Hand::GUN[1]));
            scene.draw_afloat(&self.gun, [(hull.body * mount, WHITE)]);
        }
        figures.draw_people(scene, &people);
    }

    pub fn draw_water(&self, scene: &mut Scene, view: &View, boats: &[Placed]) {
        let wakes = boats.iter().map(|it| it.hull).filter(|hull| hull.foam > 0);
        scene.draw_translucent(&self.wake, wakes.map(|hull| (hull.wake, faded(WHITE, hull.foam))));
        for Placed { actor, hull } in boats {
            let water = view.get::<Boat>(*actor).map_or(0.0, |boat| boat.water);
            let level = hull.body * Affine3A::from_translation(Vec3::Z * (0.02 + 0.18 * water));
            let colour = faded(SEA, (60.0 + 170.0 * water) as u8);
            scene.draw_translucent(
                &self.bilges[usize::from(hull.has_crew)],
                (water > 0.02).then_some((level, colour)),
            );
        }
    }
}

/// Each crate on a boat's deck: which kind of load it is, and its place.
fn stowage(
    view: &View,
    &Placed { actor, hull }: &Placed,
) -> impl Iterator<Item = (usize, Affine3A)> {
    let contracts = view.get::<Cargo>(actor).into_iter().flat_map(|cargo| &cargo.0);
    let crates = contracts.flat_map(|contract: &Contract| match contract.load {
        Load::Parcel => std::iter::repeat_n(0, 1),
        Load::Freight(crates) => std::iter::repeat_n(1, crates.into()),
        Load::Chest => std::iter::repeat_n(2, 1),
    });
    let abreast: &[f32] = if hull.has_crew { &[0.9, -0.9, 0.0] } else { &[0.0] };
    crates.enumerate().map(move |(index, kind)| {
        let shift = vec3(0.0, abreast[index % abreast.len()], 0.7 * (index / abreast.len()) as f32);
        (kind, hull.body * sized(STOWAGE[usize::from(hull.has_crew)] + shift, 0.82))
    })
}
