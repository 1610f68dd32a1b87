//! Reads and draws the controls for a touch screen: a stick under the left thumb, buttons under the right, and a drag
//! to look.

use std::collections::BTreeMap;

use eframe::egui::{
    Align2, Context, Event, FontId, InputState, Order, Pos2, Stroke, TouchPhase, Ui, Vec2, vec2,
};
use wakeline::input::StickFilter;

use super::{Action, Intent};
use crate::window::palette::{CREAM, NAVY, ink};

const STICK_RADIUS: f32 = 52.0;
const BUTTON_RADIUS: f32 = 31.0;
const BUTTON_COLUMNS: usize = 2;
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
    buttons: Vec<(Action, Pos2)>,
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
            .find(|(_, centre)| centre.distance(at) < 1.15 * BUTTON_RADIUS)
        {
            Some(&(action, _)) => {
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
        for (index, &(action, label)) in buttons.iter().enumerate() {
            let place = vec2((index % BUTTON_COLUMNS) as f32, (index / BUTTON_COLUMNS) as f32);
            let centre = rect.right_bottom() - vec2(50.0, 66.0) - place * 2.3 * BUTTON_RADIUS;
            painter.circle(centre, BUTTON_RADIUS, glass, rim);
            painter.text(
                centre,
                Align2::CENTER_CENTER,
                label,
                FontId::proportional(14.0),
                ink(CREAM),
            );
            self.buttons.push((action, centre));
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
