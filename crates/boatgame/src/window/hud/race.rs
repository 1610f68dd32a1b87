//! Shows a race's countdown and its clock, and words its result.

use boatgame_rules::{Earning, Paid, Racer, TICK_RATE, own_boat, race_time, vessel_of};
use eframe::egui::{Ui, vec2};
use wakeline::View;

use crate::window::{
    palette::{CREAM, GOLD},
    widgets::{is_narrow, shadowed},
};

/// It goes by the view's tick, which is the one at which the player's input counts.
pub fn show(ui: &Ui, view: &View) -> Option<()> {
    let racer = view.get::<Racer>(vessel_of(view, own_boat(view, view.me()?)?))?;
    let middle = ui.max_rect().center();
    match view.tick().checked_sub(racer.starts_at) {
        None => {
            let seconds = (racer.starts_at - view.tick()).div_ceil(TICK_RATE);
            shadowed(ui, middle + vec2(0.0, 40.0), &seconds.to_string(), 72.0, CREAM);
        }
        Some(..TICK_RATE) => shadowed(ui, middle + vec2(0.0, 40.0), "Go!", 72.0, GOLD),
        Some(ticks) => {
            let clock = race_time((ticks * 1000 / TICK_RATE) as u32);
            let foot =
                ui.max_rect().center_top() + vec2(0.0, if is_narrow(ui) { 250.0 } else { 122.0 });
            // Thousandths would only flicker.
            shadowed(ui, foot, &clock[..clock.len() - 2], 26.0, GOLD);
        }
    }
    Some(())
}

/// A headline for a payment.
pub fn celebration(Paid { coins, earning }: Paid) -> String {
    match earning {
        Earning::Delivery(contract) => format!("{} delivered! +{coins} coins", contract.goods()),
        Earning::Prize { place, started, millis, is_best, is_record } => {
            let feat = match (is_record, is_best) {
                (true, _) => " A record!",
                (_, true) => " Your best!",
                _ => "",
            };
            format!("Place {place} of {started}, in {}.{feat} +{coins} coins", race_time(millis))
        }
    }
}
