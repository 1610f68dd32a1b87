//! Writes names over the nearest boats, people and docks, leaving out any that would overlap.

use boatgame_rules::{Captain, Spot, Tag, Terrain, Walker};
use eframe::egui::{Pos2, Rect, Ui, vec2};
use glam::Vec3;
use wakeline::{View, plain_text};

use crate::window::{
    camera::Camera,
    mesh::Colour,
    palette::{CREAM, GOLD},
    widgets::shadowed,
};

/// So many of the nearest within this many metres are named.
const MAX_NAMES: usize = 8;
const NAME_DISTANCE: f32 = 60.0;
const DOCK_DISTANCES: std::ops::Range<f32> = 60.0..420.0;
const SIGHT_SAMPLES: u8 = 24;

/// The room that the names written so far have taken.
#[derive(Default)]
pub struct Names(Vec<Rect>);

impl Names {
    pub fn write(&mut self, ui: &Ui, foot: Pos2, words: &str, size: f32, colour: Colour) {
        // A letter is about half as wide as it is tall.
        let room =
            Rect::from_center_size(foot, vec2(0.55 * words.chars().count() as f32, 1.0) * size);
        if !self.0.iter().any(|other| other.intersects(room)) {
            self.0.push(room);
            shadowed(ui, foot, words, size, colour);
        }
    }
}

pub fn show(ui: &Ui, view: &View, camera: &Camera) {
    let mut names = Names::default();
    let mut write = |at: Vec3, words: &str, size: f32, colour: Colour| {
        let on_screen = camera.clip_from_world.project_point3(at);
        let rect = ui.max_rect();
        let foot = rect.center() + vec2(on_screen.x, -on_screen.y) * rect.size() / 2.0;
        names.write(ui, foot, words, size, colour);
    };
    let terrain = Terrain::of(view, view.seed());
    for island in terrain.islands_reaching(camera.focus, DOCK_DISTANCES.end) {
        let at = camera.place(Spot::new(island.centre() + island.dock().along(-8.0), 13.0));
        if DOCK_DISTANCES.contains(&at.length())
            && camera.sees(at, 0.0)
            && !is_behind_a_hill(&terrain, camera, at)
        {
            write(at, &island.name(), 16.0, CREAM);
        }
    }

    let others =
        view.with_any(Tag::PLAYER | Tag::BOT).filter(|&actor| !view.has_any(actor, Tag::LOCAL));
    let placed = others.filter_map(|actor| {
        let over_walker =
            || view.get::<Walker>(actor).map(|walker| walker.eye() + walker.axes()[2] * 0.6);
        let height = if view.has_any(actor, Tag::HAND) { 2.9 } else { 3.6 };
        let overhead =
            over_walker().or_else(|| Some(Spot::new(view.locate(actor)?.at.flat(), height)))?;
        Some((
            camera.place(overhead),
            view.get::<Captain>(actor)?,
            view.has_any(actor, Tag::PLAYER),
        ))
    });
    let mut near: Vec<_> =
        placed.filter(|(at, ..)| at.length() < NAME_DISTANCE && camera.sees(*at, 0.0)).collect();
    near.sort_by(|a, b| a.0.length().total_cmp(&b.0.length()));
    for (at, captain, is_player) in near.into_iter().take(MAX_NAMES) {
        write(at, &plain_text(&captain.name, 32), 14.0, if is_player { GOLD } else { CREAM });
    }
}

fn is_behind_a_hill(terrain: &Terrain, camera: &Camera, at: Vec3) -> bool {
    (1..SIGHT_SAMPLES).any(|step| {
        let Spot { point, z } = Spot::new(camera.focus, 0.0)
            + camera.eye.lerp(at, f32::from(step) / f32::from(SIGHT_SAMPLES));
        terrain.island_at(point).is_some_and(|island| island.column(island.local(point)).hill() > z)
    })
}
