//! Shows a host the invite to pass to their guests, and says from which networks it can be reached.

use boatgame_rules::Controls;
use eframe::egui::Ui;
use wakeline_net::Game;

#[cfg(target_family = "wasm")]
pub(super) fn is_hosting(_: &Game<Controls>) -> bool {
    false
}

#[cfg(target_family = "wasm")]
pub(super) fn show(_: &mut Ui, _: &Game<Controls>) {}

#[cfg(not(target_family = "wasm"))]
pub(super) fn is_hosting(game: &Game<Controls>) -> bool {
    game.host().is_some_and(|host| host.invite().is_some())
}

#[cfg(not(target_family = "wasm"))]
pub(super) fn show(ui: &mut Ui, game: &Game<Controls>) {
    use crate::window::{
        palette::GOLD,
        widgets::{hint, text},
    };

    let Some((host, invite)) = game.host().and_then(|host| Some((host, host.invite()?))) else {
        return;
    };
    for (what, address) in
        [("invite", Some(invite.to_string())), ("link for browsers", host.page_url())]
    {
        let Some(address) = address else { continue };
        ui.label(text(&address, 14.0, GOLD));
        if super::button(ui, &format!("Copy the {what}")).clicked() {
            ui.ctx().copy_text(address);
        }
    }
    if let Ok(address) = invite.address().parse() {
        hint(ui, reach(address, host.page_url().is_some()));
    }
}

#[cfg(not(target_family = "wasm"))]
pub(super) fn reach(address: std::net::SocketAddr, has_page: bool) -> String {
    use std::net::IpAddr;

    let ports = format!("{} port {}", if has_page { "UDP and TCP" } else { "UDP" }, address.port());
    let is_private = match address.ip() {
        // The last is the range that providers share among their customers.
        IpAddr::V4(ip) => {
            ip.is_private() || ip.is_link_local() || matches!(ip.octets(), [100, 64..128, ..])
        }
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_unicast_link_local(),
    };
    if address.ip().is_loopback() {
        "This reaches only this machine.".into()
    } else if is_private {
        format!(
            "This reaches only your local network. For the internet, forward {ports} on your router to {}, and put your public address in its place.",
            address.ip()
        )
    } else {
        format!("This is a public address. Your firewall must let {ports} in.")
    }
}
