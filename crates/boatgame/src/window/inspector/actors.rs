//! The inspector's actors tab. It lists the actors in view, and shows the fields of one for an admin to edit.

use boatgame_rules::{Captain, Controls, Request, Tag};
use eframe::egui::{self, Ui};
use wakeline::{ActorId, Client, Inspected, SendError, View, wire::Value};

use super::fields;

/// A field that is being dragged goes to the server this often, in seconds.
const SEND_INTERVAL: f64 = 0.1;
/// After its last change it shows what was typed for this long, until the server's answer is in.
const DRAFT_SECONDS: f64 = 1.0;

struct Draft {
    place: (ActorId, String, Option<usize>),
    value: Value,
    changed: f64,
    is_sent: bool,
}

#[derive(Default)]
pub struct Actors {
    /// An actor is listed if it has all of these.
    filter: Option<Tag>,
    selected: Option<ActorId>,
    draft: Option<Draft>,
    next_send: f64,
}

impl Actors {
    /// Gives the outcome if it sent anything.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        client: &mut Client<Controls>,
        time: f64,
    ) -> Option<Result<(), SendError>> {
        self.show_list(ui, &client.view());
        ui.separator();
        if let Some(actor) = self.selected {
            if let Some(request) = show_buttons(ui, client, actor) {
                return Some(client.send(&request));
            }
            let elements = client.inspect(actor);
            if elements.is_empty() {
                ui.label("It is gone, or out of view.");
            }
            ui.add_enabled_ui(client.is_admin(), |ui| {
                for element in elements {
                    self.show_element(ui, actor, element, time);
                }
            });
        }
        if let Some(draft) = &self.draft
            && draft.is_sent
            && time - draft.changed > DRAFT_SECONDS
        {
            self.draft = None;
        }
        let draft = self.draft.as_mut().filter(|draft| !draft.is_sent && time >= self.next_send)?;
        draft.is_sent = true;
        self.next_send = time + SEND_INTERVAL;
        let (actor, element, field) = &draft.place;
        Some(client.edit(*actor, element, *field, &draft.value))
    }

    fn show_list(&mut self, ui: &mut Ui, view: &View) {
        let filter = self.filter.get_or_insert(Tag::empty());
        ui.horizontal_wrapped(|ui| {
            for (name, tag) in Tag::all().iter_names() {
                if ui.selectable_label(filter.contains(tag), name).clicked() {
                    filter.toggle(tag);
                }
            }
        });
        let mut actors: Vec<_> =
            view.with_all(*filter).filter_map(|actor| Some((view.net_id(actor)?, actor))).collect();
        actors.sort_unstable();
        ui.weak(format!("{} of {} in view", actors.len(), view.len()));
        let list = egui::ScrollArea::vertical().max_height(130.0).auto_shrink(false);
        list.show_rows(ui, ui.spacing().interact_size.y, actors.len(), |ui, rows| {
            for &(net_id, actor) in &actors[rows] {
                let tags: Vec<_> = view
                    .tags::<Tag>(actor)
                    .iter_names()
                    .map(|(name, _)| name.to_lowercase())
                    .collect();
                let name =
                    view.get::<Captain>(actor).map_or(String::new(), |it| format!("{}: ", it.name));
                let sleep = if view.is_asleep(actor) { ", asleep" } else { "" };
                ui.selectable_value(
                    &mut self.selected,
                    Some(actor),
                    format!("{net_id:?}  {name}{}{sleep}", tags.join(", ")),
                );
            }
        });
    }

    fn show_element(
        &mut self,
        ui: &mut Ui,
        actor: ActorId,
        Inspected { element, value, .. }: Inspected,
        time: f64,
    ) {
        ui.strong(&element);
        let parts: Vec<_> = match value {
            Some(Value::Fields(fields)) => fields
                .into_iter()
                .enumerate()
                .map(|(index, (name, value))| (Some(index), name, value))
                .collect(),
            Some(whole) => vec![(None, "", whole)],
            None => {
                ui.weak("It has a codec of its own.");
                Vec::new()
            }
        };
        egui::Grid::new(&element).show(ui, |ui| {
            for (field, name, confirmed) in parts {
                let place = (actor, element.clone(), field);
                let draft = self.draft.as_ref().filter(|draft| draft.place == place);
                let mut value = draft.map_or(confirmed, |draft| draft.value.clone());
                let label = ui.label(name);
                let before = value.clone();
                ui.horizontal(|ui| fields::edit(ui, &mut value, label.id));
                if value != before {
                    self.draft = Some(Draft { place, value, changed: time, is_sent: false });
                }
                ui.end_row();
            }
        });
    }
}

/// The roster has these too, but not for the newest of a crowd.
fn show_buttons(ui: &mut Ui, client: &Client<Controls>, actor: ActorId) -> Option<Request> {
    let view = client.confirmed();
    let net_id = view
        .net_id(actor)
        .filter(|_| client.is_admin() && view.has_any(actor, Tag::PLAYER | Tag::BOT))?;
    let row = ui.horizontal(|ui| {
        let bind = ui.button("Bind").clicked().then_some(Request::Bind(Some(net_id)));
        ui.button("Remove").clicked().then_some(Request::Remove(net_id)).or(bind)
    });
    row.inner
}
