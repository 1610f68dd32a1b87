//! Clicks through the inspector as a person would, against a real server on the simulated network.

use std::time::Duration;

use boatgame_rules::{Captain, Controls, Setup, Tag, Walker, rules};
use eframe::egui::{Key, Modifiers, accesskit::Role};
use egui_kittest::{
    Harness,
    kittest::{NodeT, Queryable},
};
use wakeline::{
    Client, PeerId, Referee, Server, ServerConfig,
    sim::{Link, Session},
};

use super::Inspector;

struct Rig {
    session: Session<Controls>,
    inspector: Inspector,
}

fn open(is_host: bool) -> Harness<'static, Rig> {
    let rules = rules(Setup { bots: 2, ..Setup::default() });
    let mut server = Server::new(rules.clone(), ServerConfig::default().with_seed(1)).unwrap();
    if is_host {
        server.trust(PeerId(0));
    }
    let mut session = Session::new(server, Link::new(Duration::from_millis(40)));
    session.join(Client::new(rules, "Host").unwrap());
    let rig = Rig { inspector: Inspector::new(session.client(0).stats()), session };
    let draw = |ui: &mut eframe::egui::Ui, rig: &mut Rig| {
        rig.session.run(Duration::from_millis(100), |_, _| Controls::default());
        rig.inspector.show(ui, rig.session.client_mut(0), None, true);
    };
    let mut harness =
        Harness::builder().with_size([900.0, 900.0]).with_step_dt(0.1).build_ui_state(draw, rig);
    assert!(harness.query_by_label("Add player").is_none());
    harness.key_press(Key::F3);
    harness.run_steps(10);
    harness
}

fn click(harness: &mut Harness<Rig>, label: &str) {
    harness.get_by_label(label).click();
    harness.run_steps(10);
}

fn retype(harness: &mut Harness<Rig>, role: Role, label: &str, text: &str) {
    harness.get_by_role_and_label(role, label).focus();
    harness.run_steps(2);
    harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
    harness.event(eframe::egui::Event::Text(text.into()));
    harness.key_press(Key::Enter);
    harness.run_steps(10);
}

fn world<'a>(harness: &'a Harness<Rig>) -> &'a Referee<Controls> {
    harness.state().session.server().world()
}

fn controlled(harness: &Harness<Rig>) -> Option<String> {
    let world = world(harness);
    Some(world.get::<Captain>(world.actor_of(world.players().next()?)?)?.name.clone())
}

#[test]
fn players_are_added_bound_and_removed_and_other_handles_stay_good() {
    let mut harness = open(true);
    retype(&mut harness, Role::SpinButton, "Speed", "9");
    click(&mut harness, "Add player");
    assert_eq!(controlled(&harness).as_deref(), Some("Host"));
    retype(&mut harness, Role::TextInput, "Name", "Bo");
    click(&mut harness, "Local");
    click(&mut harness, "Add player");
    assert_eq!(controlled(&harness).as_deref(), Some("Bo"));
    assert!(world(&harness).iter::<Walker>().map(|(_, walker)| walker.speed).eq([9.0, 9.0]));

    for (label, expected) in [
        ("Ada", Some("Ada")),
        ("Albatross", Some("Albatross")),
        ("Spectator", None),
        ("Ada", Some("Ada")),
    ] {
        harness.get_by_role_and_label(Role::RadioButton, label).click();
        harness.run_steps(10);
        assert_eq!(controlled(&harness).as_deref(), expected);
    }
    let bo =
        harness.state_mut().session.client(0).confirmed().with_all(Tag::WALKER).next().unwrap();
    let kept = harness.state_mut().session.client(0).confirmed().get::<Captain>(bo).cloned();
    let boats = world(&harness).with_all(Tag::BOAT).count();
    harness.get_all_by_label("Remove").next().unwrap().click();
    harness.run_steps(10);
    assert_eq!(world(&harness).with_all(Tag::BOAT).count(), boats - 1);
    assert!(
        kept.is_some()
            && harness.state_mut().session.client(0).confirmed().get::<Captain>(bo)
                == kept.as_ref()
    );
}

#[test]
fn actors_are_filtered_by_tag_and_edited_through_their_schema() {
    let mut harness = open(true);
    click(&mut harness, "Actors");
    assert!(harness.query_by_label_contains("Albatross").is_some());
    click(&mut harness, "LOCAL");
    assert!(harness.query_by_label_contains("Albatross").is_none());
    harness.get_by_label_contains("Host:").click();
    harness.run_steps(3);
    retype(&mut harness, Role::TextInput, "name", "Renamed");
    retype(&mut harness, Role::SpinButton, "points", "55");
    let own = world(&harness).with_all(Tag::PLAYER).next().unwrap();
    assert_eq!(controlled(&harness).as_deref(), Some("Renamed"));
    assert_eq!(world(&harness).get::<boatgame_rules::Health>(own).unwrap().points, 55);
    click(&mut harness, "Remove");
    assert_eq!(controlled(&harness), None);
}

#[test]
fn a_guest_can_look_but_not_touch() {
    let harness = open(false);
    harness.get_by_label_contains("Only the host or an admin");
    assert!(harness.get_by_label("Add player").accesskit_node().is_disabled());
    assert!(
        harness
            .get_by_role_and_label(Role::RadioButton, "Albatross")
            .accesskit_node()
            .is_disabled()
    );
}

#[test]
fn the_network_tab_maps_the_view_and_its_controls_take_effect() {
    let mut harness = open(false);
    click(&mut harness, "Network");
    harness.get_by_label("25 cells in view");
    click(&mut harness, "Ghosts at the confirmed positions");
    retype(&mut harness, Role::SpinButton, "Latency", "150");
    retype(&mut harness, Role::SpinButton, "Loss", "5");
    let inspector = &harness.state().inspector;
    assert_eq!(
        (inspector.shows_ghosts, inspector.added_link()),
        (true, Link::new(Duration::from_millis(150)).with_loss(0.05))
    );
    retype(&mut harness, Role::SpinButton, "Rate", "6");
    retype(&mut harness, Role::SpinButton, "Queue", "256");
    let link = harness.state().inspector.added_link();
    assert_eq!((link.bytes_per_second, link.queue_bytes), (Some(6000), Some(256_000)));
}
