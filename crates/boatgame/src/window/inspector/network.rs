//! The inspector's network tab. It maps the cells in view, plots the traffic, and has sliders that add latency, jitter,
//! loss and a bottleneck.

use std::{collections::VecDeque, time::Duration};

use boatgame_rules::{Boat, Controls, Prop, Walker};
use eframe::egui::{self, Color32, Rect, Sense, Slider, Stroke, StrokeKind, Ui, Vec2, vec2};
use egui_plot::{Corner, Legend, Line, Plot};
use wakeline::{Client, ClientStats, Point, sim::Link};

use super::super::camera::Pose;

const SAMPLE_SECONDS: f64 = 0.5;
const MAX_SAMPLES: usize = 121;
/// What QUIC, UDP and IP add to a datagram.
const HEADER_BYTES: u32 = 55;
const MAP_SIZE: f32 = 168.0;
/// How many cells the map shows on each side of the camera's.
const MAP_RADIUS: u32 = 3;

type Count = fn(&ClientStats) -> u64;

const BITS_BY_KIND: [(&str, Count); 6] = [
    ("inputs", |it| it.traffic.inputs),
    ("corrections", |it| it.traffic.corrections + it.traffic.snapshots),
    ("actors", |it| it.traffic.actors),
    ("ground", |it| it.traffic.ground + it.traffic.parcels),
    ("messages", |it| it.traffic.messages),
    ("headers", |it| (it.bytes_down * 8).saturating_sub(it.traffic.total())),
];

pub struct Network {
    samples: VecDeque<(f64, ClientStats)>,
    latency_ms: u64,
    jitter_ms: u64,
    loss_percent: u8,
    /// In kB/s, or zero for no limit.
    rate: u32,
    queue_kb: u32,
}

impl Network {
    pub fn new(stats: ClientStats) -> Self {
        Self {
            samples: [(0.0, stats)].into(),
            latency_ms: 0,
            jitter_ms: 0,
            loss_percent: 0,
            rate: 0,
            queue_kb: 8,
        }
    }

    pub fn link(&self) -> Link {
        let link = Link::new(Duration::from_millis(self.latency_ms))
            .with_jitter(Duration::from_millis(self.jitter_ms))
            .with_loss(f32::from(self.loss_percent) / 100.0);
        if self.rate == 0 {
            return link;
        }
        link.with_bandwidth(self.rate * 1000)
            .with_queue(self.queue_kb * 1000)
            .with_overhead(HEADER_BYTES)
    }

    pub fn record(&mut self, stats: ClientStats, time: f64) {
        if self.samples.back().is_none_or(|(then, _)| time - then >= SAMPLE_SECONDS) {
            self.samples.push_back((time, stats));
            self.samples.drain(..self.samples.len().saturating_sub(MAX_SAMPLES));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, client: &Client<Controls>, camera: Option<Pose>) {
        ui.horizontal(|ui| {
            map(ui, client, camera.map_or(Point::ORIGIN, |pose| pose.eye.point));
            ui.vertical(|ui| {
                ui.spacing_mut().slider_width = 80.0;
                ui.weak("Added to your connection");
                ui.add(Slider::new(&mut self.latency_ms, 0..=1000).suffix(" ms").text("Latency"));
                ui.add(Slider::new(&mut self.jitter_ms, 0..=200).suffix(" ms").text("Jitter"));
                ui.add(Slider::new(&mut self.loss_percent, 0..=50).suffix(" %").text("Loss"));
                ui.add(
                    Slider::new(&mut self.rate, 0..=100)
                        .logarithmic(true)
                        .suffix(" kB/s")
                        .text("Rate"),
                )
                .on_hover_text("0 is no limit.");
                ui.add_enabled(
                    self.rate > 0,
                    Slider::new(&mut self.queue_kb, 1..=256)
                        .logarithmic(true)
                        .suffix(" kB")
                        .text("Queue"),
                );
                let stats = client.stats();
                ui.weak(format!(
                    "{} checksums good, {} bad",
                    stats.checksums_verified, stats.desyncs
                ));
                let link = client.link();
                let limit = |limit: Option<u32>| {
                    limit.map_or("keeps up".into(), |bytes| format!("{bytes} B/s"))
                };
                ui.weak(format!("Down {}, up {}", limit(link.down_limit), limit(link.up_limit)));
                ui.weak(format!(
                    "{} ms queued, {} coarse",
                    link.queue_delay.as_millis(),
                    link.coarse_actors
                ));
            });
        });
        plot(
            ui,
            "Bytes a second down",
            130.0,
            BITS_BY_KIND.map(|(name, bits)| Line::new(name, self.rates(bits, 8.0))),
        );
        let round_trips: Vec<_> = self
            .samples
            .iter()
            .map(|(time, it)| [*time, it.round_trip.as_secs_f64() * 1000.0])
            .collect();
        plot(ui, "Round trip, ms", 60.0, [Line::new("", round_trips)]);
        plot(
            ui,
            "Corrections a second",
            60.0,
            [Line::new("", self.rates(|it| it.corrections, 1.0))],
        );
        ui.collapsing("Bytes down by type", |ui| by_type(ui, client));
    }

    fn rates(&self, count: Count, unit: f64) -> Vec<[f64; 2]> {
        let pairs = self.samples.iter().zip(self.samples.iter().skip(1));
        pairs
            .map(|((then, before), (now, after))| {
                [*now, count(after).saturating_sub(count(before)) as f64 / unit / (now - then)]
            })
            .collect()
    }
}

fn by_type(ui: &mut Ui, client: &Client<Controls>) {
    let mut types = client.traffic_by_type();
    types.sort_by_key(|(_, bits)| std::cmp::Reverse(bits.total()));
    egui::Grid::new("types").striped(true).show(ui, |ui| {
        for heading in ["Since joining", "All", "Corrections", "Arrivals"] {
            ui.weak(heading);
        }
        ui.end_row();
        for (name, bits) in types.into_iter().filter(|(_, bits)| bits.total() > 0) {
            ui.label(name);
            for bits in [bits.total(), bits.corrections + bits.snapshots, bits.actors] {
                ui.label((bits / 8).to_string());
            }
            ui.end_row();
        }
    });
}

fn plot<'a>(ui: &mut Ui, title: &str, height: f32, lines: impl IntoIterator<Item = Line<'a>>) {
    ui.label(title);
    let plot = Plot::new(title)
        .height(height)
        .include_y(0.0)
        .include_y(10.0)
        .show_axes([false, true])
        .y_axis_min_width(36.0);
    let still =
        plot.allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false);
    still
        .legend(Legend::default().position(Corner::LeftTop).text_style(egui::TextStyle::Small))
        .show(ui, |plot| {
            for line in lines {
                plot.line(line);
            }
        });
}

/// North is up. The cells in view are lit.
fn map(ui: &mut Ui, client: &Client<Controls>, centre: Point) {
    let view = client.confirmed();
    let (response, painter) = ui.allocate_painter(Vec2::splat(MAP_SIZE), Sense::hover());
    let space = view.space().expect("the rules have a grid");
    let watched = Vec::from_iter(client.cells());
    response.widget_info(|| {
        egui::WidgetInfo::labeled(
            egui::Role::Image,
            true,
            format!("{} cells in view", watched.len()),
        )
    });
    let side = MAP_SIZE / (2 * MAP_RADIUS + 1) as f32;
    let middle = space.cell_of(centre);
    let place = |point: Point| {
        response.rect.center()
            + Vec2::from(point - space.centre(middle)) * vec2(side, -side) / space.cell_size()
    };
    for cell in space.neighbourhood(middle, MAP_RADIUS) {
        let fill =
            if watched.contains(&cell) { Color32::from_rgb(28, 84, 120) } else { Color32::BLACK };
        painter.rect(
            Rect::from_center_size(place(space.centre(cell)), Vec2::splat(side)),
            0,
            fill,
            Stroke::new(0.5, Color32::GRAY),
            StrokeKind::Inside,
        );
    }
    let props = view.iter::<Prop>().map(|(_, prop)| (prop.at.point, 0.8, Color32::GRAY));
    let boats = view.iter::<Boat>().map(|(_, boat)| (boat.at, 1.5, Color32::WHITE));
    let walkers =
        view.iter::<Walker>().map(|(_, walker)| (walker.at.point, 1.5, Color32::LIGHT_GREEN));
    for (point, radius, colour) in
        props.chain(boats).chain(walkers).chain([(centre, 2.5, Color32::YELLOW)])
    {
        painter.circle_filled(place(point), radius, colour);
    }
}
