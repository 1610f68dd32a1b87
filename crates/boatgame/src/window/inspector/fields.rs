//! Edits any value that a wire schema describes, so that the inspector needs no code for each type.

use eframe::egui::{self, DragValue, Id, Ui};
use wakeline::{Point, wire::Value};

/// Longer lists are cut short.
const MAX_ITEMS: usize = 16;

pub fn point(ui: &mut Ui, point: &mut Point) {
    let mut axes = [point.x(), point.y()];
    for axis in axes.iter_mut() {
        ui.add(DragValue::new(axis).speed(0.1).max_decimals(2));
    }
    *point = Point::new(axes[0], axes[1]);
}

pub fn edit(ui: &mut Ui, value: &mut Value, label: Id) {
    match value {
        Value::Bool(value) => _ = ui.checkbox(value, "").labelled_by(label),
        Value::Integer(value) => {
            let mut shown = *value as f64;
            if ui
                .add(DragValue::new(&mut shown).speed(0.2).max_decimals(0))
                .labelled_by(label)
                .changed()
            {
                *value = shown.round() as i128;
            }
        }
        Value::Number(value) if value.is_nan() => _ = ui.weak("NaN"),
        Value::Number(value) => {
            _ = ui.add(DragValue::new(value).speed(0.02).max_decimals(3)).labelled_by(label)
        }
        Value::Text(text) => {
            _ = ui
                .add(egui::TextEdit::singleline(text).char_limit(200).desired_width(160.0))
                .labelled_by(label)
        }
        Value::Point(value) => point(ui, value),
        Value::Option(Some(value)) => edit(ui, value, label),
        Value::Option(None) => _ = ui.weak("none"),
        Value::List(items) => {
            for item in items.iter_mut().take(MAX_ITEMS) {
                edit(ui, item, label);
            }
            if items.len() > MAX_ITEMS {
                ui.weak(format!("and {} more", items.len() - MAX_ITEMS));
            }
        }
        Value::Fields(fields) => named(ui, fields),
        Value::Variant { name, fields, alternatives, .. } => {
            if !alternatives.contains(name) {
                ui.strong(*name);
            }
            for &alternative in alternatives.iter() {
                if ui.selectable_value(name, alternative, alternative).changed() {
                    fields.clear();
                }
            }
            named(ui, fields);
        }
        _ => _ = ui.weak("?"),
    }
}

fn named(ui: &mut Ui, fields: &mut [(&str, Value)]) {
    for (name, value) in fields {
        let label = ui.weak(*name);
        edit(ui, value, label.id);
    }
}
