//! Shows the latest lines of chat, and the field in which the player types one.

use std::collections::VecDeque;

use boatgame_rules::{Chat, Controls, MAX_CHAT_BYTES, Talk};
use eframe::egui::{Align2, Key, Label, TextEdit, Ui, vec2};
use wakeline::{Client, plain_text};

use crate::window::{
    palette::{CREAM, GOLD},
    widgets::{panel, text},
};

const MAX_LINES: usize = 8;
/// While it is open, which leaves room for the answer to an admin.
const MAX_KEPT: usize = 32;
const SECONDS_SHOWN: f64 = 12.0;
const WIDTH: f32 = 340.0;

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

    pub fn show(
        &mut self,
        ui: &Ui,
        client: &mut Client<Controls>,
        opens: bool,
        is_above_fingers: bool,
    ) {
        let now = ui.input(|input| input.time);
        let is_open = self.is_open();
        let mut shown = self
            .lines
            .iter()
            .skip(if is_open { 0 } else { self.lines.len().saturating_sub(MAX_LINES) })
            .filter(|(.., since)| is_open || now - since < SECONDS_SHOWN)
            .peekable();
        if is_open || shown.peek().is_some() {
            let width = WIDTH.min(ui.max_rect().width() / 2.0);
            panel(
                ui,
                "chat",
                Align2::LEFT_BOTTOM,
                vec2(0.0, if is_above_fingers { 170.0 } else { 64.0 }),
                |ui| {
                    ui.set_width(width);
                    for (line, is_servers, _) in shown {
                        ui.add(
                            Label::new(text(line, 15.0, if *is_servers { GOLD } else { CREAM }))
                                .wrap(),
                        );
                    }
                    let Some(draft) = &mut self.draft else { return };
                    let field = ui.add(
                        TextEdit::singleline(draft)
                            .char_limit(MAX_CHAT_BYTES)
                            .hint_text("Enter sends, Esc closes")
                            .desired_width(width),
                    );
                    let [sends, closes] = [Key::Enter, Key::Escape]
                        .map(|key| ui.input(|input| input.key_pressed(key)));
                    // If too much is waiting to go, the line stays in its field.
                    if closes || (sends && client.send(&Talk::Say(draft.clone())).is_ok()) {
                        field.surrender_focus();
                        self.draft = None;
                    } else if !field.has_focus() {
                        field.request_focus();
                    }
                },
            );
        }
        // After the field, so that it does not get the key that opened it.
        if opens {
            self.draft.get_or_insert_default();
        }
    }
}
