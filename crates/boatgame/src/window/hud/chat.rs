//! Shows the latest lines of chat, and the field in which the player types one.

use std::collections::VecDeque;

use boatgame_rules::{Chat, Controls, Crew, MAX_CHAT_BYTES, Talk, own_boat, vessel_of};
use eframe::egui::{Align2, Button, Key, Modifiers, ScrollArea, Sense, Ui, Vec2, vec2};
use wakeline::{Client, plain_text};

use crate::window::{
    mesh::Colour,
    palette::{CREAM, GOLD, GRASS},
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
    /// Each with its colour, and when it came.
    lines: VecDeque<(String, Colour, f64)>,
    draft: Option<String>,
    /// Whether a player who has a crew has chosen to speak past it.
    is_for_everyone: bool,
}

impl ChatBox {
    pub fn is_open(&self) -> bool {
        self.draft.is_some()
    }

    pub fn add(&mut self, Chat { name, text, is_for_crew }: &Chat, time: f64) {
        let speaker = name.as_ref().map_or(String::new(), |name| plain_text(name, 32) + ": ");
        let (mark, colour) = match (is_for_crew, name) {
            (true, _) => ("(crew) ", GRASS),
            (_, None) => ("", GOLD),
            _ => ("", CREAM),
        };
        self.lines.push_back((
            format!("{mark}{speaker}{}", plain_text(text, MAX_CHAT_BYTES)),
            colour,
            time,
        ));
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
                    for (line, colour, _) in shown {
                        players_text(ui, line, 15.0, *colour, width);
                    }
                });
                let is_for_crew = is_open
                    && has_crew(client)
                    && !choose_listeners(ui, &mut self.is_for_everyone, is_touch);
                if let Some(draft) = &mut self.draft
                    && edit(ui, draft, client, is_for_crew, is_touch)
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

fn has_crew(client: &Client<Controls>) -> bool {
    let view = client.confirmed();
    let own = view.me().and_then(|me| own_boat(&view, me));
    own.is_some_and(|own| view.get::<Crew>(vessel_of(&view, own)).is_some())
}

/// Says whether the line is for everyone.
fn choose_listeners(ui: &mut Ui, is_for_everyone: &mut bool, is_touch: bool) -> bool {
    let who = if *is_for_everyone { "everyone" } else { "your crew" };
    let label = format!("To {who}. {} changes that.", if is_touch { "A tap" } else { "Tab" });
    let is_clicked = ui.add(Button::new(label).sense(Sense::CLICK)).clicked();
    *is_for_everyone ^=
        is_clicked || ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Tab));
    *is_for_everyone
}

/// Says whether the player is done with the field.
fn edit(
    ui: &mut Ui,
    draft: &mut String,
    client: &mut Client<Controls>,
    is_for_crew: bool,
    is_touch: bool,
) -> bool {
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
    let say = if is_for_crew { Talk::SayToCrew } else { Talk::Say };
    let is_done = closes || (sends && client.send(&say(draft.clone())).is_ok());
    if is_done {
        field.surrender_focus();
    } else if !field.has_focus() {
        field.request_focus();
    }
    is_done
}
