//! Bindings and mappings made before an object was shared show what kernels write afterwards.

use crate::fixture::*;

/// Draws `colour = EXPRESSION` over 33x17 pixels, where `at` is the pixel and `index` its number.
struct Viewer {
    program: gl::Program,
    framebuffer: Framebuffer,
}

impl Viewer {
    fn new(declarations: &str, expression: &str) -> Self {
        let source = format!(
            "{declarations}
             out vec4 colour;
             void main() {{
                 ivec2 at = ivec2(gl_FragCoord.xy);
                 int index = at.y * 33 + at.x;
                 colour = {expression};
             }}"
        );
        Self::of(gl::Program::fragment(&source).unwrap())
    }

    fn of(program: gl::Program) -> Self {
        Self {
            program,
            framebuffer: Framebuffer::of(&Stack::unshared_texture().texture()),
        }
    }

    fn draw<T: bytemuck::Pod>(&self) -> Vec<T> {
        self.program.cover();
        self.framebuffer.read([33, 17], Transfer::RGBA8)
    }
}

/// `bind` runs once, and a draw uses the binding, before the texture is shared.
fn texture_binding(stack: &Stack, viewer: &Viewer, bind: impl FnOnce(&Subject)) {
    let shape = Shape {
        immutable: true,
        ..Shape::of([33, 17, 1])
    };
    let subject = Subject::new(Case::of(raw::TEXTURE_2D, raw::RGBA8), shape);
    bind(&subject);
    assert_same(&viewer.draw(), &subject.pattern(0));
    let image = stack.share(&subject);
    for _ in 0..2 {
        let written = stack.kernel_writes(&subject, &image);
        assert_same(&viewer.draw(), &written);
    }
}

/// The same for a buffer, of which `look` returns the first words.
fn buffer_binding(stack: &Stack, bind: impl FnOnce(&Buffer), look: impl Fn() -> Vec<u32>) {
    let mut expected = words(33 * 17 + 3, 0);
    let buffer = Buffer::new(&expected);
    bind(&buffer);
    let check = |expected: &[u32]| {
        let seen = look();
        assert_same(&seen, &expected[..seen.len()]);
    };
    check(&expected);
    let shared = stack
        .cl
        .share_buffer(CL_MEM_READ_WRITE, buffer.name)
        .unwrap();
    for _ in 0..2 {
        expected = stack.kernel_scrambles(&shared, &expected);
        check(&expected);
    }
}

fn indexed(target: u32) -> impl FnOnce(&Buffer) {
    move |buffer| unsafe { raw::BindBufferBase(target, 0, buffer.name) }
}

#[test]
fn a_sampler_bound_earlier_shows_new_texels() {
    each_route(|stack| {
        let viewer = Viewer::new("uniform sampler2D source;", "texelFetch(source, at, 0)");
        texture_binding(stack, &viewer, |subject| subject.texture().bind());
    });
}

#[test]
fn an_image_unit_bound_earlier_shows_new_texels() {
    each_route(|stack| {
        let viewer = Viewer::new(
            "layout(rgba8, binding = 0) readonly uniform image2D source;",
            "imageLoad(source, at)",
        );
        texture_binding(stack, &viewer, |subject| unsafe {
            raw::BindImageTexture(
                0,
                subject.name(),
                0,
                raw::FALSE,
                0,
                raw::READ_ONLY,
                raw::RGBA8,
            );
        });
    });
}

#[test]
fn a_texture_buffer_bound_earlier_shows_new_words() {
    each_route(|stack| {
        let viewer = Viewer::new("uniform samplerBuffer source;", "texelFetch(source, index)");
        buffer_binding(
            stack,
            |buffer| Texture::over_buffer(buffer, raw::RGBA8).bind(),
            || viewer.draw(),
        );
    });
}

#[test]
fn a_uniform_buffer_bound_earlier_shows_new_words_to_both_stages() {
    const BLOCK: &str = "layout(std140, binding = 0) uniform Block { uvec4 words[141]; };";
    each_route(|stack| {
        let viewer = Viewer::new(BLOCK, "unpackUnorm4x8(words[index / 4][index % 4])");
        buffer_binding(stack, indexed(raw::UNIFORM_BUFFER), || viewer.draw());

        let vertex = format!(
            "{BLOCK} flat out uint first;
             void main() {{
                 first = words[0].x;
                 gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1);
             }}"
        );
        let fragment =
            "flat in uint first; out vec4 colour; void main() { colour = unpackUnorm4x8(first); }";
        let stages = [
            (raw::VERTEX_SHADER, vertex.as_str()),
            (raw::FRAGMENT_SHADER, fragment),
        ];
        let viewer = Viewer::of(gl::Program::new(&stages).unwrap());
        buffer_binding(stack, indexed(raw::UNIFORM_BUFFER), || {
            viewer.draw()[..1].to_vec()
        });
    });
}

#[test]
fn a_storage_buffer_bound_earlier_shows_new_words_to_a_compute_shader() {
    each_route(|stack| {
        let source = "layout(local_size_x = 1) in;
            layout(std430, binding = 0) buffer From { uint from[]; };
            layout(std430, binding = 1) buffer To { uint to[]; };
            void main() { to[gl_GlobalInvocationID.x] = from[gl_GlobalInvocationID.x]; }";
        gl::Program::new(&[(raw::COMPUTE_SHADER, source)]).unwrap();
        let copy = Buffer::new(&[0u32; 25]);
        unsafe { raw::BindBufferBase(raw::SHADER_STORAGE_BUFFER, 1, copy.name) };
        buffer_binding(stack, indexed(raw::SHADER_STORAGE_BUFFER), || {
            unsafe {
                raw::DispatchCompute(25, 1, 1);
                raw::MemoryBarrier(raw::ALL_BARRIER_BITS);
            }
            copy.read()
        });
    });
}

#[test]
fn a_vertex_array_set_up_earlier_draws_new_vertices() {
    each_route(|stack| {
        let vertex = "layout(location = 0) in vec4 given; flat out vec4 passed;
            void main() {
                passed = given;
                vec2 at = vec2(gl_VertexID % 33, gl_VertexID / 33) + 0.5;
                gl_Position = vec4(at / vec2(33, 17) * 2 - 1, 0, 1);
            }";
        let fragment = "flat in vec4 passed; out vec4 colour; void main() { colour = passed; }";
        let stages = [
            (raw::VERTEX_SHADER, vertex),
            (raw::FRAGMENT_SHADER, fragment),
        ];
        let viewer = Viewer::of(gl::Program::new(&stages).unwrap());
        let bind = |_: &Buffer| unsafe {
            let mut array = 0;
            raw::GenVertexArrays(1, &raw mut array);
            raw::BindVertexArray(array);
            raw::VertexAttribPointer(0, 4, raw::UNSIGNED_BYTE, raw::TRUE, 0, std::ptr::null());
            raw::EnableVertexAttribArray(0);
        };
        buffer_binding(stack, bind, || {
            unsafe { raw::DrawArrays(raw::POINTS, 0, 33 * 17) };
            viewer.framebuffer.read([33, 17], Transfer::RGBA8)
        });
    });
}

#[test]
fn a_framebuffer_attached_earlier_draws_into_the_shared_texture() {
    each_route(|stack| {
        let subject = Stack::unshared_texture();
        let framebuffer = Framebuffer::of(&subject.texture());
        framebuffer.clear([1.0; 4]);
        let image = stack.share(&subject);
        stack.kernel_reads(&subject, &image, &[255; 33 * 17 * 4]);
        let written = stack.kernel_writes(&subject, &image);
        assert_same(&framebuffer.read([33, 17], Transfer::RGBA8), &written);
        framebuffer.clear([0.2; 4]);
        stack.kernel_reads(&subject, &image, &[51; 33 * 17 * 4]);
    });
}

#[test]
fn a_sampler_bound_earlier_in_another_context_shows_new_texels_once_bound_again() {
    each_route(|stack| {
        let subject = Stack::unshared_texture();
        let other = stack.gl.shared().unwrap();
        gl::finish();
        other.make_current().unwrap();
        let viewer = Viewer::new("uniform sampler2D source;", "texelFetch(source, at, 0)");
        subject.texture().bind();
        assert_same(&viewer.draw(), &subject.pattern(0));

        stack.gl.make_current().unwrap();
        let written = stack.kernel_writes(&subject, &stack.share(&subject));
        gl::finish();
        other.make_current().unwrap();
        subject.texture().bind();
        assert_same(&viewer.draw(), &written);
        stack.gl.make_current().unwrap();
    });
}

#[test]
fn storage_that_is_replaced_is_followed_on_another_thread_and_shows_once_bound_again() {
    each_route(|stack| {
        let viewer = Viewer::new("uniform sampler2D source;", "texelFetch(source, at, 0)");
        let ((subject, image), runner) = (stack.texture(), stack.runner());
        for (size, texels) in [([1; 3], vec![0; 4]), (subject.size, subject.pattern(1))] {
            subject
                .texture()
                .define(0, raw::RGBA8, size, Transfer::RGBA8, &texels);
        }
        assert_same(&viewer.draw(), &subject.pattern(1));
        let frame = || {
            let write = || runner.kernel_writes(&image, subject.case.format, &subject.pattern(2));
            runner.holding(&[&image], write).unwrap();
            runner.queue().finish().unwrap();
        };
        std::thread::scope(|scope| scope.spawn(frame).join().unwrap());
        subject.texture().bind();
        assert_same(&viewer.draw(), &subject.pattern(2));
    });
}

const PERSISTENT: u32 =
    raw::MAP_READ_BIT | raw::MAP_WRITE_BIT | raw::MAP_PERSISTENT_BIT | raw::MAP_COHERENT_BIT;

fn map(buffer: &Buffer) -> *mut [u32; 25] {
    buffer.bind();
    unsafe { raw::MapBufferRange(raw::ARRAY_BUFFER, 0, 100, PERSISTENT) }.cast()
}

fn exchange_through(stack: &Stack, map: *mut [u32; 25], shared: &Mem) {
    for seed in 1..3 {
        unsafe { map.write_volatile(words(25, seed).try_into().unwrap()) };
        let expected = stack.kernel_scrambles(shared, &words(25, seed));
        gl::finish();
        assert_same(&unsafe { map.read_volatile() }, &expected);
    }
}

#[test]
fn a_persistent_map_keeps_working_whether_made_before_or_after_sharing() {
    each_copying_route(|stack| {
        let buffer = Buffer::with_storage(&words(25, 0), PERSISTENT);
        let mapped = map(&buffer);
        let shared = stack
            .cl
            .share_buffer(CL_MEM_READ_WRITE, buffer.name)
            .unwrap();
        assert_route(&shared, STAGED);
        exchange_through(stack, mapped, &shared);

        let buffer = Buffer::with_storage(&words(25, 0), PERSISTENT);
        let shared = stack
            .cl
            .share_buffer(CL_MEM_READ_WRITE, buffer.name)
            .unwrap();
        exchange_through(stack, map(&buffer), &shared);
    });
}

#[test]
fn a_persistent_map_behind_a_texture_buffer_keeps_working() {
    each_copying_route(|stack| {
        let buffer = Buffer::with_storage(&words(25, 0), PERSISTENT);
        let (mapped, texture) = (map(&buffer), Texture::over_buffer(&buffer, raw::RGBA8));
        let subject = Subject::of_texture(
            Case::of(raw::TEXTURE_BUFFER, raw::RGBA8),
            texture.name,
            0,
            [25, 1, 1],
        );
        let written = stack.kernel_writes(&subject, &stack.share(&subject));
        gl::finish();
        assert_same(
            bytemuck::cast_slice(&unsafe { mapped.read_volatile() }),
            &written,
        );
    });
}

#[test]
fn a_buffer_may_be_shared_while_it_is_mapped() {
    each_copying_route(|stack| {
        let buffer = Buffer::new(&words(25, 0));
        let mapped = unsafe { raw::MapBufferRange(raw::ARRAY_BUFFER, 0, 100, raw::MAP_WRITE_BIT) };
        let shared = stack
            .cl
            .share_buffer(CL_MEM_READ_WRITE, buffer.name)
            .unwrap();
        unsafe {
            mapped.cast::<u32>().copy_from(words(25, 1).as_ptr(), 25);
            assert_eq!(raw::UnmapBuffer(raw::ARRAY_BUFFER), raw::TRUE);
        }
        let expected = stack.kernel_scrambles(&shared, &words(25, 1));
        assert_same(&buffer.read(), &expected);
    });
}

/// GL itself may neither map nor update such a buffer from the host.
#[test]
fn immutable_storage_without_host_access_is_shared() {
    each_route(|stack| {
        let buffer = Buffer::with_storage(&words(25, 0), 0);
        let shared = stack
            .cl
            .share_buffer(CL_MEM_READ_WRITE, buffer.name)
            .unwrap();
        let expected = stack.kernel_scrambles(&shared, &words(25, 0));
        assert_same(&buffer.read(), &expected);
    });
}
