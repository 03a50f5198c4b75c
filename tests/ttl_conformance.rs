//! Tilewright gives the answers of the Khronos Tensor Tiling Library, and the right ones where that is wrong.
//!
//! The vectors are in `tests/data/ttl`, or in the folder that `TTL_VECTORS` names.

mod common;
#[path = "ttl_conformance/schedules.rs"]
mod schedules;
#[path = "ttl_conformance/vectors.rs"]
mod vectors;

use common::{
    TIMEOUT, bytes_of, design, hostile, number, raw_copy, raw_design, raw_host, sample_kernel, tensor_of_bytes,
};
use ndarray::ArrayD;
use serde_json::{Value, json};
use tilewright_host::{Device, Element, Halo, JobBuilder, Scalar, Tensor, with_scalar};
use tilewright_model::{Scheme, Tile, Tiler, TilerError};
use vectors::{Case, cases, defects};

fn tiler(case: &Case) -> Result<Tiler, TilerError> {
    let [left, right, top, bottom, front, back] = case.get("augmentation");
    let halo = Halo { before: [left, top, front].into(), after: [right, bottom, back].into() };
    Tiler::overlapping(case.triple("space").into(), case.triple("tile").into(), case.triple("overlap").into(), halo)
}

/// TTL's empty tile is all zeros.
fn tile_json(tile: Option<Tile>) -> Value {
    tile.map_or(json!([0, 0, 0, 0, 0, 0]), |Tile { offset, shape }| {
        json!([offset[0], offset[1], offset[2], shape[0], shape[1], shape[2]])
    })
}

#[test]
fn tilers_give_the_same_tiles() {
    for case in cases("tilers").into_iter().chain(defects("tiler")) {
        let tiler = match tiler(&case) {
            Ok(tiler) => tiler,
            Err(error) => {
                assert!(error.to_string().contains(&case.expected::<String>("error")), "{case}: {error}");
                continue;
            }
        };
        assert_eq!(tiler.count(), case.expected::<u64>("count"), "{case}");
        assert_eq!(tiler.grid()[..3], case.expected::<[u32; 3]>("grid"), "{case}");
        assert_eq!(
            Vec::from_iter(tiler.tiles(case.order()).map(Some).map(tile_json)),
            case.expected::<Vec<Value>>("tiles"),
            "{case}"
        );
        for id in [u64::MAX, tiler.count(), tiler.count() + 1] {
            assert_eq!(tiler.tile(id, case.order()), None, "{case}");
        }
    }
}

#[test]
fn a_tile_past_the_end_is_empty() {
    for case in defects("get_tile") {
        let tile = tiler(&case).unwrap().tile(case.get::<i64>("tile_id") as u64, case.order());
        assert_eq!(tile_json(tile), case.expected::<Value>("result"), "{case}");
    }
}

/// A box of `shape` elements of `width` scalars each, in a flat tensor. Its offset and spacings count elements.
fn view<T: Scalar>(
    flat: &Tensor<T>,
    width: usize,
    offset: usize,
    shape: [u32; 3],
    [row, plane]: [usize; 2],
) -> Tensor<T> {
    let [x, y, z] = shape.map(|size| size as usize);
    let start = if x * y * z == 0 { 0 } else { offset * width };
    flat.strided(start, &[z, y, x, width], &[plane * width, row * width, width, 1]).unwrap()
}

fn dense(shape: [u32; 3]) -> [usize; 2] {
    [shape[0] as usize, (shape[0] * shape[1]) as usize]
}

fn dense_bytes(case: &Case, shape: [u32; 3]) -> usize {
    shape.iter().product::<u32>() as usize * case.get::<usize>("elem_size")
}

fn destination<T: Scalar>(device: &Device, bytes: usize) -> Tensor<T> {
    tensor_of_bytes(device, &vec![0xa5; bytes])
}

#[test]
fn copies_move_the_same_bytes() {
    let device = hostile(&raw_copy("double"), 1);
    for case in cases("copies") {
        let src = tensor_of_bytes::<u8>(&device, &case.source(case.get("src_bytes")));
        let dst = destination::<u8>(&device, case.get("dst_bytes"));
        let shape = ["elems_per_line", "lines", "planes"].map(|key| case.get(key));
        let view = |flat, side: &str| {
            let [offset, row, plane] =
                ["offset", "line_spacing", "plane_spacing"].map(|key| case.get(&format!("{side}_{key}")));
            view(flat, case.get("elem_size"), offset, shape, [row, plane])
        };
        device.copy_3d(&view(&src, "src"), &view(&dst, "dst")).unwrap().wait(TIMEOUT).unwrap();
        case.assert_crc(&bytes_of(&dst));
    }
}

/// The tensor that an import reads or an export writes, in the memory `flat`.
fn parent(case: &Case, flat: &Tensor<u8>) -> Tensor<u8> {
    view(flat, case.get("elem_size"), 0, case.triple("shape"), [case.get("row_spacing"), case.get("plane_spacing")])
}

fn one_tile<'a>(device: &'a Device, case: &Case) -> JobBuilder<'a> {
    device.job().one_tile(case.get::<[i32; 3]>("tile_offset"), case.triple("tile_shape"))
}

#[test]
fn imports_are_padded_alike() {
    let copier = hostile(&raw_copy("simplex"), 2);
    let importer = hostile(&raw_design("interface = 'host'", "double", &["input.src"], ""), 3);
    for case in cases("imports").into_iter().chain(defects("import")) {
        let (tile, source) = (case.triple("tile_shape"), case.source(case.get("src_bytes")));
        let spacings = case.has("dst_bytes").then(|| [case.get("dst_row_spacing"), case.get("dst_plane_spacing")]);

        let dst = destination::<u8>(
            &copier,
            if spacings.is_some() { case.get("dst_bytes") } else { dense_bytes(&case, tile) },
        );
        let job = one_tile(&copier, &case).input("src", &parent(&case, &tensor_of_bytes(&copier, &source)));
        let job = job
            .output("dst", &view(&dst, case.get("elem_size"), 0, tile, spacings.unwrap_or(dense(tile))))
            .at("dst", [0]);
        job.submit().unwrap().wait(TIMEOUT).unwrap();
        case.assert_crc(&bytes_of(&dst));

        // A dense tile is also looked at where it lands, with no export in between.
        if spacings.is_none() {
            let mut pipeline = one_tile(&importer, &case)
                .input("src", &parent(&case, &tensor_of_bytes(&importer, &source)))
                .start()
                .unwrap();
            case.assert_crc(pipeline.step(TIMEOUT).unwrap().unwrap().input::<u8>("src").unwrap().as_slice().unwrap());
            pipeline.finish(TIMEOUT).unwrap();
        }
    }
}

#[test]
fn exports_are_clipped() {
    let device = hostile(&raw_design("interface = 'host'", "double", &["output.dst"], ""), 4);
    for case in defects("export") {
        let (tile @ [x, y, z], dst) = (case.triple("tile_shape"), destination::<u8>(&device, case.get("dst_bytes")));
        let source = ArrayD::from_shape_vec(
            vec![z as usize, y as usize, x as usize, case.get("elem_size")],
            case.source(dense_bytes(&case, tile)),
        );
        let mut pipeline = one_tile(&device, &case).output("dst", &parent(&case, &dst)).start().unwrap();
        pipeline.step(TIMEOUT).unwrap().unwrap().output("dst", &source.unwrap()).unwrap();
        pipeline.finish(TIMEOUT).unwrap();
        case.assert_crc(&bytes_of(&dst));
    }
}

fn pipelines(scheme: Scheme) -> Vec<Case> {
    cases("pipelines")
        .into_iter()
        .chain(defects("pipeline"))
        .filter(|case| case.get::<String>("scheme") == scheme.name())
        .collect()
}

fn element(case: &Case) -> Element {
    Element::from_name(&case.get::<String>("type")).unwrap()
}

/// Has `run` do the job of a pipeline case, and checks what it leaves.
fn check_pipeline<T: Scalar>(device: &Device, case: &Case, run: impl FnOnce(JobBuilder)) {
    let (src, dst) = (
        tensor_of_bytes::<T>(device, &case.source(case.get("in_bytes"))),
        destination::<T>(device, case.get("out_bytes")),
    );
    let view = |flat, side: &str| {
        view(flat, 1, 0, case.triple("shape"), ["row", "plane"].map(|key| case.get(&format!("{side}_{key}_spacing"))))
    };
    run(device
        .job()
        .input("src", &view(&src, "in"))
        .output("dst", &view(&dst, "out"))
        .tile(case.triple("tile"))
        .order(case.order()));
    case.assert_crc(&bytes_of(&dst)[..case.get("out_bytes")]);
}

fn compute_on_the_cpu<T: Scalar>(job: JobBuilder, kernel: &str) {
    let halo = usize::from(kernel == "cross");
    let mut pipeline = job.halo("src", Halo::uniform(2, halo as u32)).start().unwrap();
    while let Some(mut step) = pipeline.step(TIMEOUT).unwrap() {
        let (input, [x, y, z, ..]) = (step.input::<T>("src").unwrap(), step.tile().shape.map(|size| size as usize));
        let output = ndarray::Array4::from_shape_fn([z, y, x, 1], |(z, y, x, _)| {
            let at = |dx, dy| {
                number(bytemuck::bytes_of(
                    &input[[z, ((y + halo) as i64 + dy) as usize, ((x + halo) as i64 + dx) as usize, 0]],
                ))
            };
            bytemuck::pod_read_unaligned::<T>(&sample_kernel(kernel, at).to_le_bytes()[..size_of::<T>()])
        });
        step.output("dst", &output).unwrap();
    }
    pipeline.finish(TIMEOUT).unwrap();
}

#[test]
fn every_pipeline_gives_the_same_bytes_with_the_cpu_as_kernel() {
    let mut checked = 0;
    for scheme in Scheme::ALL {
        let device = hostile(&raw_host(scheme.name()), 5);
        for case in pipelines(scheme) {
            with_scalar!(element(&case), T => check_pipeline::<T>(&device, &case, |job| compute_on_the_cpu::<T>(job, &case.get::<String>("compute"))));
            checked += 1;
        }
    }
    assert_eq!(checked, cases("pipelines").len() + defects("pipeline").len());
}

/// Every `copy` case, and for each other kernel and scheme the cases of one type, a different one as far as they go.
#[test]
fn a_sample_of_pipelines_gives_the_same_bytes_on_the_hardware_kernels() {
    let mut used = Vec::new();
    for (scheme, kernel) in
        Scheme::ALL.into_iter().flat_map(|scheme| ["copy", "square", "cross"].map(|kernel| (scheme, kernel)))
    {
        let mut sample = pipelines(scheme);
        sample.retain(|case| case.get::<String>("compute") == kernel);
        let mut design_file = raw_copy(scheme.name());
        if let Some(chosen) =
            sample.iter().map(element).min_by_key(|element| used.contains(element)).filter(|_| kernel != "copy")
        {
            used.push(chosen);
            sample.retain(|case| element(case) == chosen);
            let [x, y, z] = [0, 1, 2].map(|axis| sample.iter().map(|case| case.triple("tile")[axis]).max().unwrap());
            let halo = u32::from(kernel == "cross");
            design_file = design(&format!(
                "tiling = {{ scheme = '{scheme}', tile = {{ x = {x}, y = {y}, z = {z} }} }}\nkernel.builtin = '{kernel}'
                input.src = {{ element = '{chosen}', halo = {{ x = {halo}, y = {halo} }} }}\noutput.dst.element = '{chosen}'"
            ));
        }
        let device = hostile(&design_file, 6);
        for case in sample {
            with_scalar!(element(&case), T => check_pipeline::<T>(&device, &case, |job| _ = job.submit().unwrap().wait(TIMEOUT).unwrap()));
        }
    }
    assert!(!used.is_empty());
}
