//! Shows a race's countdown, and words its result.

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
    let (words, colour) = match view.tick().checked_sub(racer.starts_at) {
        None => ((racer.starts_at - view.tick()).div_ceil(TICK_RATE).to_string(), CREAM),
        Some(..TICK_RATE) => ("Go!".into(), GOLD),
        Some(_) => return None,
    };
    // In a low window it moves down, to stay clear of the notices.
    let lift = (ui.max_rect().height() / 2.0 - 240.0).clamp(0.0, 40.0);
    shadowed(
        ui,
        ui.max_rect().center() + vec2(0.0, if is_narrow(ui) { 60.0 } else { -lift }),
        &words,
        72.0,
        colour,
    );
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
