//! Shows the latest lines of chat, and the field in which the player types one.

use std::collections::VecDeque;

use boatgame_rules::{Chat, Controls, MAX_CHAT_BYTES, Talk};
use eframe::egui::{Align2, Button, Key, ScrollArea, Ui, Vec2, vec2};
use wakeline::{Client, plain_text};

use crate::window::{
    palette::{CREAM, GOLD},
    widgets::{is_narrow, limited_field, panel, players_text, sign},
};

const MAX_LINES: usize = 8;
/// While it is open, which leaves room for the answer to an admin.
const MAX_KEPT: usize = 32;
const SECONDS_SHOWN: f64 = 12.0;
const WIDTH: f32 = 340.0;
/// The most of the screen's height that the lines take, while it is closed and while it is open.
const HEIGHT_SHARES: [f32; 2] = [0.2, 0.3];

#[derive(Default)]
pub struct ChatBox {
    /// Each with whether the server said it, and when it came.
    lines: VecDeque<(String, bool, f64)>,
    draft: Option<String>,
}

impl ChatBox {
    pub fn is_open(&self) -> bool {
        self.draft.is_some()
    }

    pub fn add(&mut self, Chat { name, text }: &Chat, time: f64) {
        let speaker = name.as_ref().map_or(String::new(), |name| plain_text(name, 32) + ": ");
        self.lines.push_back((speaker + &plain_text(text, MAX_CHAT_BYTES), name.is_none(), time));
        self.lines.drain(..self.lines.len().saturating_sub(MAX_KEPT));
    }

    pub fn show(&mut self, ui: &Ui, client: &mut Client<Controls>, opens: bool, is_touch: bool) {
        let now = ui.input(|input| input.time);
        let is_open = self.is_open();
        let recent = self.lines.iter().skip(if is_open {
            0
        } else {
            self.lines.len().saturating_sub(MAX_LINES)
        });
        let shown =
            Vec::from_iter(recent.filter(|(.., since)| is_open || now - since < SECONDS_SHOWN));
        if is_open || !shown.is_empty() {
            let screen = ui.max_rect().size();
            let width = WIDTH.min(if is_open { screen.x - 48.0 } else { screen.x / 2.0 - 12.0 });
            let tallest = screen.y * HEIGHT_SHARES[usize::from(is_open)];
            // A phone's own keyboard covers the bottom of its screen.
            let (anchor, shift) = match (is_touch, is_open) {
                (true, true) => (Align2::LEFT_TOP, Vec2::ZERO),
                (true, false) => (Align2::LEFT_BOTTOM, vec2(0.0, 150.0)),
                (false, _) => {
                    (Align2::LEFT_BOTTOM, vec2(0.0, if is_narrow(ui) { 110.0 } else { 64.0 }))
                }
            };
            let contents = |ui: &mut Ui| {
                ui.set_width(width);
                let list = ScrollArea::vertical()
                    .max_height(tallest)
                    .min_scrolled_height(tallest)
                    .stick_to_bottom(true);
                list.auto_shrink([false, true]).show(ui, |ui| {
                    for (line, is_servers, _) in shown {
                        players_text(ui, line, 15.0, if *is_servers { GOLD } else { CREAM }, width);
                    }
                });
                if let Some(draft) = &mut self.draft
                    && edit(ui, draft, client, is_touch)
                {
                    self.draft = None;
                }
            };
            if is_open {
                panel(ui, "open chat", anchor, shift, contents)
            } else {
                sign(ui, "chat", anchor, shift, contents)
            }
        }
        // After the field, so that it does not get the key that opened it.
        if opens {
            self.draft.get_or_insert_default();
        }
    }
}

/// Says whether the player is done with the field.
fn edit(ui: &mut Ui, draft: &mut String, client: &mut Client<Controls>, is_touch: bool) -> bool {
    let hint = if is_touch { "Tap here to write" } else { "Enter sends, Esc closes" };
    let field = limited_field(ui, draft, MAX_CHAT_BYTES, Some(hint));
    let [mut sends, mut closes] =
        [Key::Enter, Key::Escape].map(|key| ui.input(|input| input.key_pressed(key)));
    if is_touch {
        ui.horizontal(|ui| {
            let mut button =
                |label| ui.add(Button::new(label).min_size(vec2(90.0, 38.0))).clicked();
            sends |= button("Send");
            closes |= button("Close");
        });
    }
    // If too much is waiting to go, the line stays in its field.
    let is_done = closes || (sends && client.send(&Talk::Say(draft.clone())).is_ok());
    if is_done {
        field.surrender_focus();
    } else if !field.has_focus() {
        field.request_focus();
    }
    is_done
}
