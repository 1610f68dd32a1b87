//! Draws the sea chart, north up: the islands around the player, the docks that their cargo is for, storms, a race's
//! course, and the waters that a treasure map is of.

use boatgame_rules::{
    Boat, Cargo, Course, Flotsam, Island, Prop, Racer, Storm, Tag, Terrain, TreasureMap, own_boat,
    vessel_of,
};
use eframe::egui::{Pos2, Rect, Shape, Stroke, Ui, Vec2, vec2};
use wakeline::{Point, View};

use super::{names::Names, relief::Reliefs};
use crate::window::{
    camera::Camera,
    goal::{goal, treasure_map},
    palette::{CORAL, CREAM, GOLD, MIST, NAVY, SEA, TIMBER, ink},
    widgets::shadowed,
};

/// The screen's shorter side shows at least this many metres.
const LEAST_SPAN: f32 = 1300.0;
const SCALE_METRES: f32 = 200.0;

pub fn show(ui: &Ui, view: &View, camera: &Camera, reliefs: &mut Reliefs) {
    let rect = ui.max_rect();
    let painter = ui.painter();
    let terrain = Terrain::of(view, view.seed());
    let boat = view.me().and_then(|me| own_boat(view, me)).map(|own| vessel_of(view, own));
    let cargo =
        boat.and_then(|boat| view.get::<Cargo>(boat)).into_iter().flat_map(|cargo| &cargo.0);
    let stops: Vec<Point> = cargo
        .filter_map(|contract| Some(terrain.island_in(contract.to)?.mooring()))
        .chain(goal(view).filter(|goal| goal.shines).map(|goal| goal.at))
        .collect();
    let treasure = treasure_map(view);
    let span = stops
        .iter()
        .map(|stop| stop.distance(camera.focus))
        .chain(treasure.map(|map| map.area.distance(camera.focus) + TreasureMap::AREA_RADIUS))
        .fold(LEAST_SPAN, |span, distance| span.max(2.3 * distance))
        .min(3.0 * LEAST_SPAN);
    let scale = rect.size().min_elem() / span;
    let place =
        |point: Point| rect.center() + Vec2::from(point - camera.focus) * vec2(scale, -scale);

    painter.rect_filled(rect, 0, ink(SEA));
    let range = rect.size().length() / 2.0 / scale;
    let mut islands: Vec<_> = terrain.islands_reaching(camera.focus, range).collect();
    islands.sort_by_key(|island| island.centre().distance(camera.focus) as u32);
    reliefs.show_islands(ui, &islands, |middle, half| {
        Rect::from_center_size(place(middle), Vec2::splat(2.0 * half * scale))
    });
    let mut names = Names::default();
    for island in &islands {
        let pier = [island.centre() + island.dock().root, island.mooring()];
        painter.line_segment(pier.map(place), Stroke::new(3.0, ink(TIMBER)));
        if let Some(across) = island.neck() {
            let ends = [-40.0, 40.0].map(|metres| place(island.centre() + across * metres));
            painter.extend(Shape::dashed_line(&ends, Stroke::new(2.0, ink(NAVY)), 3.0, 3.0));
        }
    }
    for storm in Storm::near(view.seed(), view.tick(), camera.focus, range + Storm::RADIUS) {
        let middle = place(storm.centre);
        painter.circle_filled(
            middle,
            Storm::RADIUS * scale,
            ink(NAVY).gamma_multiply(0.55 * storm.strength),
        );
        painter.arrow(
            middle,
            vec2(storm.track.x, -storm.track.y) * scale / 6.0,
            Stroke::new(2.0, ink(MIST)),
        );
        names.write(ui, middle - vec2(0.0, 6.0), "Storm: cargo pays more", 13.0, MIST);
    }
    if let Some(island) = boat.and_then(|boat| terrain.island_in(view.get::<Racer>(boat)?.course)) {
        let marks =
            Vec::<Pos2>::from_iter(Course::round(&island).marks().iter().map(|&mark| place(mark)));
        painter.add(Shape::closed_line(marks, Stroke::new(2.0, ink(CREAM))));
    }
    if let Some(map) = &treasure {
        painter.circle_stroke(
            place(map.area),
            TreasureMap::AREA_RADIUS * scale,
            Stroke::new(2.5, ink(CORAL)),
        );
    }
    for &stop in &stops {
        painter.extend(Shape::dashed_line(
            &[rect.center(), place(stop)],
            Stroke::new(1.5, ink(GOLD)),
            7.0,
            6.0,
        ));
        painter.circle_stroke(place(stop), 11.0, Stroke::new(3.0, ink(GOLD)));
    }
    for (actor, boat) in view.iter::<Boat>() {
        painter.circle_filled(
            place(boat.at),
            2.5,
            ink(if view.has_any(actor, Tag::BOT) { CREAM } else { CORAL }),
        );
    }
    for (_, (_, prop)) in view.query::<(&Flotsam, &Prop)>() {
        painter.circle(place(prop.at.point), 4.0, ink(GOLD), Stroke::new(1.0, ink(NAVY)));
    }
    // The player's stops come first, so that a name which would overlap is another island's.
    let is_stop = |island: &Island| stops.contains(&island.mooring());
    let (first, others): (Vec<_>, Vec<_>) = islands.iter().partition(|island| is_stop(island));
    for island in first.into_iter().chain(others) {
        let size = if scale > 0.4 { 14.0 } else { 12.0 };
        names.write(
            ui,
            place(island.mooring())
                + vec2(0.0, if island.dock().outward.y > 0.0 { -12.0 } else { size + 14.0 }),
            &island.name(),
            size,
            if is_stop(island) { GOLD } else { CREAM },
        );
    }

    let ahead =
        camera.pose().map_or(-Vec2::Y, |pose| vec2(pose.forward.x, -pose.forward.y).normalized());
    let arrow =
        [ahead * 12.0, ahead.rot90() * 7.0 - ahead * 7.0, ahead.rot90() * -7.0 - ahead * 7.0];
    painter.add(Shape::convex_polygon(
        arrow.map(|corner| rect.center() + corner).into(),
        ink(CORAL),
        Stroke::new(2.0, ink(CREAM)),
    ));
    let ruler = [0.0, SCALE_METRES * scale].map(|along| rect.left_top() + vec2(24.0 + along, 44.0));
    painter.line_segment(ruler, Stroke::new(2.0, ink(CREAM)));
    shadowed(
        ui,
        ruler[0].lerp(ruler[1], 0.5) - vec2(0.0, 4.0),
        &format!("{SCALE_METRES} m"),
        14.0,
        CREAM,
    );
    if let Some(map) = &treasure {
        let size = (0.36 * rect.size().min_elem()).min(240.0);
        reliefs.show_scrap(
            ui,
            &terrain,
            map,
            Rect::from_min_size(rect.left_top() + vec2(14.0, 60.0), Vec2::splat(size)),
        );
    }
}
