//! The inspector's players tab, in which an admin adds players, removes them, and takes control of one.

use boatgame_rules::{Controls, Newcomer, Request, Roster, Spot, Walker};
use eframe::egui::{self, DragValue, Ui};
use glam::Vec3;
use wakeline::{Client, SendError};

use super::{super::camera::Pose, fields};

const ROSTER_INTERVAL: f64 = 0.5;

#[derive(Default)]
pub struct Players {
    /// It starts at the camera.
    form: Option<Newcomer>,
    /// An admin gets it from the server, so that it has those who are out of view too.
    roster: Roster,
    next_roster: f64,
}

impl Players {
    /// Gives the outcome if it sent anything.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        client: &mut Client<Controls>,
        camera: Option<Pose>,
        time: f64,
    ) -> Option<Result<(), SendError>> {
        self.update_roster(client, time);
        let request = ui.add_enabled_ui(client.is_admin(), |ui| {
            let added = self.show_form(ui, camera);
            ui.separator();
            self.show_roster(ui, client).or(added)
        });
        Some(client.send(&request.inner?))
    }

    fn update_roster(&mut self, client: &mut Client<Controls>, time: f64) {
        if !client.is_admin() {
            self.roster = Roster::of(&client.confirmed());
        } else if time >= self.next_roster && client.send(&Request::Roster).is_ok() {
            self.next_roster = time + ROSTER_INTERVAL;
        }
        if let Some(roster) = client.take_messages().pop() {
            self.roster = roster;
        }
    }

    fn show_form(&mut self, ui: &mut Ui, camera: Option<Pose>) -> Option<Request> {
        let (at, look) = camera.map_or((Spot::default(), Vec3::X), |pose| (pose.eye, pose.forward));
        let Walker { up, speed, .. } = Walker::default();
        let form = self.form.get_or_insert_with(|| Newcomer {
            name: "Ada".into(),
            at,
            look,
            up,
            speed,
            is_local: false,
        });
        egui::Grid::new("newcomer").show(ui, |ui| {
            let label = ui.label("Name");
            ui.add(egui::TextEdit::singleline(&mut form.name).char_limit(32)).labelled_by(label.id);
            ui.end_row();
            ui.label("Position");
            ui.horizontal(|ui| {
                fields::point(ui, &mut form.at.point);
                ui.add(
                    DragValue::new(&mut form.at.z).speed(0.1).range(-10.0..=200.0).max_decimals(2),
                );
            });
            ui.end_row();
            for (name, vector) in [("View direction", &mut form.look), ("Up vector", &mut form.up)]
            {
                ui.label(name);
                ui.horizontal(|ui| {
                    for axis in vector.as_mut() {
                        ui.add(DragValue::new(axis).speed(0.01).range(-1.0..=1.0).max_decimals(2));
                    }
                });
                ui.end_row();
            }
            let label = ui.label("Speed");
            ui.add(
                DragValue::new(&mut form.speed)
                    .speed(0.1)
                    .range(0.0..=Walker::TOP_SPEED)
                    .suffix(" m/s"),
            )
            .labelled_by(label.id);
            ui.end_row();
        });
        let row = ui.horizontal(|ui| {
            ui.checkbox(&mut form.is_local, "Local")
                .on_hover_text("Bind the keyboard and the mouse to it");
            if ui.button("Take from camera").clicked() {
                form.at = at;
                form.look = look;
            }
            ui.button("Add player").clicked().then(|| Request::Add(form.clone()))
        });
        row.inner
    }

    fn show_roster(&self, ui: &mut Ui, client: &Client<Controls>) -> Option<Request> {
        let view = client.confirmed();
        let mut request = None;
        let own = view.me().and_then(|me| view.net_id(me));
        if ui.radio(own.is_none(), "Spectator").clicked() {
            request = Some(Request::Bind(None));
        }
        egui::Grid::new("roster").striped(true).show(ui, |ui| {
            for (net_id, name) in &self.roster.0 {
                if ui
                    .radio(own == Some(*net_id), name)
                    .on_hover_text("Bind the controls to this player")
                    .clicked()
                {
                    request = Some(Request::Bind(Some(*net_id)));
                }
                ui.weak(format!("{net_id:?}"));
                ui.weak(
                    view.resolve(*net_id)
                        .map_or("out of view".into(), |actor| format!("{actor:?}")),
                );
                if ui.button("Remove").clicked() {
                    request = Some(Request::Remove(*net_id));
                }
                ui.end_row();
            }
        });
        request
    }
}
