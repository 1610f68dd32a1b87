//! Reads and draws the controls for a touch screen: a stick under the left thumb, buttons under the right, and a drag
//! to look.

use std::collections::BTreeMap;

use eframe::egui::{
    Align2, Context, Event, FontId, InputState, Order, Pos2, Rect, Stroke, TouchPhase, Ui, Vec2,
    vec2,
};
use wakeline::input::StickFilter;

use super::{Action, Intent};
use crate::window::palette::{CREAM, NAVY, ink};

const STICK_RADIUS: f32 = 52.0;
const BUTTON_RADIUS: f32 = 31.0;
const SMALL_RADIUS: f32 = 22.0;
/// Each action has its own place, so that no button moves under a finger as others come and go. These are by column
/// and row from the bottom right. Two that share a place are never shown together.
const THUMB_PLACES: [(Action, [f32; 2]); 9] = [
    (Action::USE, [0.0, 0.0]),
    (Action::CROUCH, [1.0, 2.0]),
    (Action::CREW, [1.0, 2.0]),
    (Action::JUMP, [1.0, 0.0]),
    (Action::BOARD, [0.0, 1.0]),
    (Action::BUILD, [1.0, 1.0]),
    (Action::LOAD, [1.0, 1.0]),
    (Action::SWAP, [0.0, 2.0]),
    (Action::DOCK, [0.0, 2.0]),
];
/// These open screens. They are smaller, and lie in two rows at the top right.
const CORNER_PLACES: [Action; 4] = [Action::PAUSE, Action::MAP, Action::CHAT, Action::PLAYERS];
/// Below this width the compass takes the top of the screen.
const ROOM_BESIDE_COMPASS: f32 = 600.0;
const RADIANS_PER_POINT: f32 = 0.006;
const MAX_FINGERS: usize = 10;

#[derive(Clone, Copy)]
enum Finger {
    Stick { from: Pos2, at: Pos2 },
    Look(Pos2),
    Button(Action),
}

#[derive(Default)]
pub(super) struct Fingers {
    down: BTreeMap<u64, Finger>,
    /// The buttons that were drawn in the last frame.
    buttons: Vec<(Action, Pos2, f32)>,
    filter: StickFilter,
}

impl Fingers {
    pub(super) fn read(&mut self, context: &Context, input: &InputState) -> Intent {
        let mut intent = Intent::default();
        for event in &input.events {
            let &Event::Touch { id, phase, pos, .. } = event else { continue };
            let is_on_panel =
                || context.layer_id_at(pos).is_some_and(|layer| layer.order != Order::Background);
            match (phase, self.down.get_mut(&id.0)) {
                (TouchPhase::Start, _) if is_on_panel() => {}
                (TouchPhase::Start, _) => {
                    self.put_down(id.0, pos, context.content_rect().center().x, &mut intent)
                }
                (TouchPhase::Move, Some(Finger::Stick { at, .. })) => *at = pos,
                (TouchPhase::Move, Some(Finger::Look(last))) => {
                    intent.turn += (std::mem::replace(last, pos) - pos) * RADIANS_PER_POINT
                }
                (TouchPhase::Move, _) => {}
                (TouchPhase::End | TouchPhase::Cancel, _) => _ = self.down.remove(&id.0),
            }
        }
        for finger in self.down.values() {
            match *finger {
                Finger::Stick { from, at } => {
                    let tilt = (at - from) / STICK_RADIUS;
                    intent.stick = self.filter.read(tilt.x, -tilt.y);
                }
                Finger::Button(action) => intent.down |= action,
                Finger::Look(_) => {}
            }
        }
        intent
    }

    fn put_down(&mut self, id: u64, at: Pos2, middle: f32, intent: &mut Intent) {
        let finger = match self
            .buttons
            .iter()
            .find(|(_, centre, radius)| centre.distance(at) < 1.1 * radius)
        {
            Some(&(action, ..)) => {
                intent.pressed |= action;
                Finger::Button(action)
            }
            None if at.x < middle => Finger::Stick { from: at, at },
            None => Finger::Look(at),
        };
        if self.down.len() < MAX_FINGERS {
            self.down.insert(id, finger);
        }
    }

    pub(super) fn show(&mut self, ui: &Ui, buttons: &[(Action, &str)]) {
        let rect = ui.max_rect();
        let painter = ui.painter();
        let glass = ink(NAVY).gamma_multiply(0.5);
        let rim = Stroke::new(1.5, ink(CREAM).gamma_multiply(0.7));
        self.buttons.clear();
        for &(action, label) in buttons {
            let Some((centre, radius)) = place(action, rect) else { continue };
            painter.circle(centre, radius, glass, rim);
            painter.text(
                centre,
                Align2::CENTER_CENTER,
                label,
                FontId::proportional(if radius < BUTTON_RADIUS { 12.0 } else { 14.0 }),
                ink(CREAM),
            );
            self.buttons.push((action, centre, radius));
        }
        if !buttons.is_empty() {
            let held = self.down.values().find_map(|finger| match *finger {
                Finger::Stick { from, at } => Some((from, at - from)),
                _ => None,
            });
            let (centre, tilt) =
                held.unwrap_or((rect.left_bottom() + vec2(84.0, -100.0), Vec2::ZERO));
            painter.circle(centre, STICK_RADIUS, glass, rim);
            painter.circle_filled(
                centre + tilt.normalized() * tilt.length().min(STICK_RADIUS),
                22.0,
                rim.color,
            );
        }
    }
}

/// A button's centre and radius.
fn place(action: Action, screen: Rect) -> Option<(Pos2, f32)> {
    if let Some(&(_, place)) = THUMB_PLACES.iter().find(|(it, _)| *it == action) {
        return Some((
            screen.right_bottom() - vec2(44.0, 56.0) - Vec2::from(place) * 2.2 * BUTTON_RADIUS,
            BUTTON_RADIUS,
        ));
    }
    let index = CORNER_PLACES.iter().position(|&it| it == action)?;
    let is_upright = screen.height() > screen.width();
    let top = if is_upright && screen.width() < ROOM_BESIDE_COMPASS { 122.0 } else { 34.0 };
    let place = vec2(-((index % 2) as f32), (index / 2) as f32);
    Some((screen.right_top() + vec2(-32.0, top) + place * 2.25 * SMALL_RADIUS, SMALL_RADIUS))
}

#[test]
fn on_a_small_phone_every_button_is_on_the_screen_and_apart_from_the_others() {
    for size in [vec2(375.0, 553.0), vec2(667.0, 331.0)] {
        let screen = Rect::from_min_size(Pos2::ZERO, size);
        let actions = THUMB_PLACES.map(|(action, _)| action).into_iter().chain(CORNER_PLACES);
        let places = Vec::from_iter(actions.map(|action| place(action, screen).unwrap()));
        for &(centre, radius) in &places {
            assert!(screen.shrink(radius).contains(centre));
            assert!(
                places
                    .iter()
                    .all(|&(other, its)| other == centre || other.distance(centre) >= radius + its),
                "{size}"
            );
        }
    }
}
