//! Works the menus by their keys, as a person would. A gamepad sends the same keys.

use eframe::egui::{Event, Key};
use egui_kittest::{Harness, kittest::Queryable};
use wakeline::Disconnect;

use super::*;

#[derive(Default)]
struct Desk {
    menus: Menus,
    settings: Settings,
    name: String,
    choice: Option<Choice>,
}

fn open(menu: Menu) -> Harness<'static, Desk> {
    let mut desk = Desk::default();
    desk.menus.open(Some(menu));
    let draw = |ui: &mut Ui, desk: &mut Desk| {
        let context = MenuContext {
            game: None,
            is_joining: false,
            usual_quality: Quality::High,
            trouble: None,
            is_offline: false,
            is_waiting: false,
            sets_off: false,
        };
        desk.choice = desk
            .menus
            .show(ui, &context, &mut desk.settings, &mut desk.name)
            .or(desk.choice.take());
    };
    let mut harness =
        Harness::builder().with_size([900.0, 900.0]).with_step_dt(0.02).build_ui_state(draw, desk);
    harness.run_steps(4);
    harness
}

fn press(harness: &mut Harness<Desk>, keys: &[Key]) {
    for &key in keys {
        harness.key_press(key);
        harness.run_steps(4);
    }
}

#[test]
fn enter_plays_and_the_arrows_reach_joining_by_a_pasted_line() {
    let mut harness = open(Menu::Start);
    press(&mut harness, &[Key::Enter]);
    assert!(harness.state().choice == Some(Choice::Resume));

    let mut harness = open(Menu::Start);
    press(&mut harness, &[Key::ArrowDown, Key::ArrowDown, Key::Enter]);
    harness.event(Event::Paste("join with: boatgame join example.org:4770/key\n".into()));
    press(&mut harness, &[Key::Enter]);
    assert!(harness.state().choice == Some(Choice::Launch(Launch::join("example.org:4770/key"))));
}

#[test]
fn settings_change_by_keys_and_a_key_is_rebound() {
    let mut harness = open(Menu::Settings { is_from_start: false });
    press(&mut harness, &[Key::ArrowDown, Key::ArrowRight]);
    assert!(harness.state().settings.volume > Settings::default().volume);
    harness.get_by_label_contains("Crouch").click();
    harness.run_steps(4);
    press(&mut harness, &[Key::X]);
    assert_eq!(harness.state().settings.key(Action::CROUCH), Some(Key::X));
    press(&mut harness, &[Key::Escape]);
    assert!(harness.state().menus.current() == Some(&Menu::Pause));
}

#[test]
fn an_ending_gives_its_reason_and_a_way_back() {
    let launch = Launch::join("example.org");
    let mut harness =
        open(Menu::ended(launch.clone(), &Disconnect::Kicked("no ramming".into()).into()));
    harness.get_by_label("You were removed");
    harness.get_by_label("No ramming.");
    press(&mut harness, &[Key::Enter]);
    assert!(harness.state().choice == Some(Choice::Launch(launch)));
}

#[test]
fn a_host_is_told_how_far_the_invite_reaches() {
    let reach = |address: &str, has_page| invite::reach(address.parse().unwrap(), has_page);
    assert!(
        reach("192.168.1.5:4770", false)
            .contains("only your local network. For the internet, forward UDP port 4770")
    );
    assert!(reach("[fd00::5]:99", true).contains("forward UDP and TCP port 99"));
    assert!(
        reach("127.0.0.1:4770", false).contains("only this machine")
            && reach("203.0.113.9:4770", false).contains("public")
    );
}

#[test]
fn a_server_that_needs_a_password_is_asked_again_with_one() {
    let refusal = Disconnect::Refused(boatgame_rules::Greeting::PASSWORD_REFUSALS[0].into());
    let mut harness = open(Menu::ended(Launch::join("example.org"), &refusal.into()));
    harness.event(Event::Text("sesame".into()));
    press(&mut harness, &[Key::Enter]);
    let again = Launch::Join { address: "example.org".into(), password: Some("sesame".into()) };
    assert!(harness.state().choice == Some(Choice::Launch(again)));
}

#[test]
fn going_home_with_cargo_takes_a_second_and_different_press() {
    let mut harness = open(Menu::Home { cargo: 2 });
    harness.get_by_label("Leave the cargo, and go").click();
    harness.run_steps(50);
    assert!(harness.state().choice.is_none());
    press(&mut harness, &[Key::Enter]);
    assert!(harness.state().choice == Some(Choice::Resume));
    harness.get_by_label("Leave the cargo, and go").click();
    harness.run_steps(4);
    assert!(harness.state().choice == Some(Choice::GoHome));
}

#[test]
fn a_name_is_measured_in_bytes_and_the_player_is_told_when_it_is_full() {
    let mut harness = open(Menu::Pause);
    harness.get_by_role(egui::Role::TextInput).focus();
    harness.run_steps(4);
    harness.event(Event::Paste("\u{436}".repeat(24)));
    harness.run_steps(4);
    assert_eq!(harness.state().name, "\u{436}".repeat(16));
    harness.get_by_label("No more fits.");
}

#[test]
fn every_menu_fits_a_small_phone() {
    let ended = Menu::ended(Launch::join(""), &Disconnect::Kicked("no ramming ".repeat(27)).into());
    let (settings, identity) =
        (Menu::Settings { is_from_start: false }, Menu::Identity { is_from_start: false });
    for menu in
        [Menu::Start, Menu::Join, Menu::Pause, Menu::Home { cargo: 3 }, settings, identity, ended]
    {
        let mut harness = open(menu);
        harness.set_size(vec2(375.0, 553.0));
        harness.run_steps(8);
        let area = harness.ctx.memory(|memory| memory.area_rect(egui::Id::unique("menu"))).unwrap();
        assert!(harness.ctx.content_rect().contains_rect(area), "{area}");
    }
}
