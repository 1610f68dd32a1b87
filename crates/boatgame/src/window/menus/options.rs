//! The menu in which the player changes the settings and rebinds keys.

use eframe::egui::{self, Event, Slider, Ui};

use super::{MenuContext, button, shown_when_focused};
use crate::window::{
    Settings,
    devices::Action,
    palette::CORAL,
    settings::{BINDINGS, Quality, SENSITIVITIES, fixed_meaning},
    widgets::text,
};

pub(super) fn show(ui: &mut Ui, settings: &mut Settings, context: &MenuContext) {
    for trouble in context.trouble.into_iter().chain(settings.clash().as_deref()) {
        ui.label(text(trouble, 14.0, CORAL));
    }
    ui.spacing_mut().slider_width = 150.0;
    shown_when_focused(ui.add(
        Slider::new(&mut settings.volume, 0.0..=1.0).step_by(0.05).show_value(false).text("Volume"),
    ));
    shown_when_focused(
        ui.add(
            Slider::new(&mut settings.sensitivity, SENSITIVITIES)
                .step_by(0.1)
                .show_value(false)
                .text("Look sensitivity"),
        ),
    );
    shown_when_focused(ui.checkbox(&mut settings.invert_look, "Invert looking up and down"));
    shown_when_focused(ui.checkbox(&mut settings.show_network, "Show the network's figures"));
    ui.horizontal(|ui| {
        ui.label("Graphics");
        for (quality, label) in
            [(Quality::Low, "Low"), (Quality::Medium, "Medium"), (Quality::High, "High")]
        {
            if shown_when_focused(ui.selectable_label(
                settings.quality.unwrap_or(context.usual_quality) == quality,
                label,
            ))
            .clicked()
            {
                settings.quality = Some(quality);
            }
        }
    });
}

pub(super) fn show_keys(ui: &mut Ui, settings: &mut Settings, rebinding: &mut Option<Action>) {
    let pressed = ui.input(|input| {
        input.events.iter().find_map(|event| match event {
            Event::Key { key, pressed: true, repeat: false, .. } => Some(*key),
            _ => None,
        })
    });
    let answer = rebinding.zip(pressed);
    if let Some((action, key)) = answer {
        *rebinding = None;
        if fixed_meaning(key).is_none() {
            settings.bind(action, key);
        }
    }
    for (action, _, label, _) in BINDINGS {
        let key = if *rebinding == Some(action) {
            "Press a key"
        } else {
            settings.key(action).map_or("", |key| key.name())
        };
        let row =
            egui::Button::new(label).right_text(key).min_size([ui.available_width(), 24.0].into());
        // Space, as the answer, also clicks the row.
        if shown_when_focused(ui.add(row)).clicked() && answer.is_none() {
            *rebinding = Some(action);
        }
    }
    if button(ui, "Usual keys").clicked() {
        settings.reset_keys();
    }
}
