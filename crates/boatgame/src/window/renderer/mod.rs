//! Draws a scene with wgpu, beneath egui.

mod canvas;
mod list;

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use canvas::{Canvas, Pipelines};
use eframe::{
    egui::PaintCallbackInfo,
    egui_wgpu::{CallbackResources, CallbackTrait, RenderState, ScreenDescriptor},
};
use list::{Batch, Instance, MAX_INSTANCES};
pub use list::{Frame, Scene};
use wgpu::{
    BufferUsages,
    util::{BufferInitDescriptor, DeviceExt},
};

use super::{mesh::Mesh, settings::Quality};

/// A mesh's buffers, kept for as long as the game keeps the mesh.
struct Uploaded {
    mesh: Weak<Mesh>,
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
}

struct Renderer {
    /// Both are made when the quality or the size first asks for them.
    pipelines: Option<Pipelines>,
    canvas: Option<Canvas>,
    stretcher: wgpu::RenderPipeline,
    layout: wgpu::BindGroupLayout,
    frame: wgpu::Buffer,
    bindings: wgpu::BindGroup,
    instances: wgpu::Buffer,
    /// By the mesh's address, which the weak pointer keeps from being used again.
    uploaded: HashMap<usize, Uploaded>,
}

impl Renderer {
    fn find(&self, mesh: &Arc<Mesh>) -> Option<&Uploaded> {
        self.uploaded.get(&Arc::as_ptr(mesh).addr())
    }

    fn fit(&mut self, device: &wgpu::Device, screen: &ScreenDescriptor, quality: Quality) {
        // The most pixels for each point of the screen, and the samples for each pixel.
        let (density, samples) = match quality {
            Quality::Low => (0.6, 1),
            Quality::Medium => (1.25, 1),
            Quality::High => (2.0, 4),
        };
        let scale = (density / screen.pixels_per_point).min(1.0);
        let [width, height] =
            screen.size_in_pixels.map(|pixels| ((pixels as f32 * scale) as u32).max(1));
        if self.pipelines.as_ref().is_none_or(|pipelines| pipelines.samples != samples) {
            self.pipelines = Some(Pipelines::new(device, &self.layout, samples));
        }
        let shape = [width, height, samples];
        if self.canvas.as_ref().is_none_or(|canvas| canvas.shape != shape) {
            // The old textures go first, so that both sets are never in memory at once.
            self.canvas = None;
            self.canvas = Some(Canvas::new(device, shape, &self.stretcher));
        }
    }

    fn draw(&self, batches: &[Batch], encoder: &mut wgpu::CommandEncoder) {
        let canvas = self.canvas.as_ref().expect("`fit` has made the canvas");
        let pipelines = self.pipelines.as_ref().expect("`fit` has made the pipelines");
        let mut pass = canvas.begin(encoder);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.set_vertex_buffer(1, self.instances.slice(..));
        let draw = |pass: &mut wgpu::RenderPass, pipeline, is_translucent| {
            pass.set_pipeline(pipeline);
            for batch in batches.iter().filter(|batch| batch.is_translucent == is_translucent) {
                let uploaded = self.find(&batch.mesh).expect("`prepare` has uploaded every mesh");
                pass.set_vertex_buffer(0, uploaded.vertices.slice(..));
                pass.set_index_buffer(uploaded.indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(0..batch.mesh.indices.len() as u32, 0, batch.instances.clone());
            }
        };
        draw(&mut pass, &pipelines.solid, false);
        // After the solids, so that it is worked out only where they are not.
        pass.set_pipeline(&pipelines.backdrop);
        pass.draw(0..3, 0..1);
        draw(&mut pass, &pipelines.translucent, true);
    }
}

pub fn install(state: &RenderState) {
    let device = &state.device;
    let buffer = |size: usize, usage| {
        let usage = usage | BufferUsages::COPY_DST;
        device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size as u64,
            usage,
            mapped_at_creation: false,
        })
    };
    let frame = buffer(size_of::<Frame>(), BufferUsages::UNIFORM);
    let ty = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let entries = &[wgpu::BindGroupLayoutEntry {
        binding: 0,
        visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
        ty,
        count: None,
    }];
    let layout =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource: frame.as_entire_binding() }];
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &layout,
        entries,
    });
    let instances = buffer(MAX_INSTANCES * size_of::<Instance>(), BufferUsages::VERTEX);
    let renderer = Renderer {
        pipelines: None,
        canvas: None,
        stretcher: canvas::stretcher(device, state.target_format),
        layout,
        frame,
        bindings,
        instances,
        uploaded: HashMap::new(),
    };
    state.renderer.write().callback_resources.insert(renderer);
}

impl CallbackTrait for Scene {
    fn prepare(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        screen: &ScreenDescriptor,
        encoder: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        let renderer = resources.get_mut::<Renderer>().expect("the app installs the renderer");
        queue.write_buffer(&renderer.frame, 0, bytemuck::bytes_of(&self.frame));
        queue.write_buffer(&renderer.instances, 0, bytemuck::cast_slice(&self.instances));
        renderer.uploaded.retain(|_, uploaded| uploaded.mesh.strong_count() > 0);
        let upload = |contents, usage| {
            device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
        };
        for Batch { mesh, .. } in &self.batches {
            if renderer.find(mesh).is_none() {
                let vertices = upload(bytemuck::cast_slice(&mesh.vertices), BufferUsages::VERTEX);
                let indices = upload(bytemuck::cast_slice(&mesh.indices), BufferUsages::INDEX);
                renderer.uploaded.insert(
                    Arc::as_ptr(mesh).addr(),
                    Uploaded { mesh: Arc::downgrade(mesh), vertices, indices },
                );
            }
        }
        renderer.fit(device, screen, self.quality);
        renderer.draw(&self.batches, encoder);
        Vec::new()
    }

    fn paint(
        &self,
        _info: PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        resources: &CallbackResources,
    ) {
        if let Some(Renderer { canvas: Some(canvas), stretcher, .. }) = resources.get() {
            pass.set_pipeline(stretcher);
            pass.set_bind_group(0, &canvas.bindings, &[]);
            pass.draw(0..3, 0..1);
        }
    }
}
