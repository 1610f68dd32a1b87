//! The screen by which a player takes their identity to another browser or machine.

use eframe::egui::{TextEdit, Ui};

use super::{Choice, button, chosen};
use crate::window::{
    IN_BROWSER,
    palette::GOLD,
    widgets::{hint, text},
};

const MAX_PASTED_CHARACTERS: usize = 400;

#[derive(Default)]
pub(super) struct Screen {
    pasted: String,
    pub(super) answer: String,
}

impl Screen {
    pub(super) fn show(&mut self, ui: &mut Ui) -> Option<Choice> {
        hint(
            ui,
            "Servers know your boat by a secret. Copy it here, and paste it in another browser or game. Whoever has it can play as you.",
        );
        let exports = button(ui, "Copy my identity").clicked();
        // A browser asks for it in a box of its own, where a phone can paste.
        if !IN_BROWSER {
            let field = TextEdit::singleline(&mut self.pasted)
                .password(true)
                .char_limit(MAX_PASTED_CHARACTERS);
            ui.add(
                field.hint_text("Paste an identity here").desired_width(f32::INFINITY).margin(8),
            );
        }
        let imports = button(ui, "Use another identity").clicked();
        if !self.answer.is_empty() {
            ui.label(text(&self.answer, 14.0, GOLD));
        }
        chosen([
            (exports, Choice::ExportIdentity),
            (imports, Choice::ImportIdentity(self.pasted.clone())),
        ])
    }
}
