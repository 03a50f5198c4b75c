//! numpy's `.npy`.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ndarray::ArrayD;
use npyz::{DType, Endianness, NpyHeader, Order, TypeStr, WriteOptions, WriterBuilder};
use tilewright_model::{Card, Element};
use tilewright_sim::{Array, Header};

use super::raw::check_length;

/// numpy's name for `element`, less the byte order: its kind and its bytes.
fn type_code(element: Element) -> String {
    format!("{}{}", &element.name()[..1], element.bytes())
}

pub fn read(path: &Path, card: &Card) -> Result<Array> {
    let mut reader = BufReader::new(File::open(path)?);
    // From version 2 on, a header can claim 4 GiB, and the parser would allocate that.
    let claims_too_much = matches!(reader.fill_buf()?, [0x93, _, _, _, _, _, 2 | 3, _, _, _, _, 1..=255, ..]);
    ensure!(!claims_too_much, "not an .npy file: its header claims 16 MiB or more");
    let found = NpyHeader::from_reader(&mut reader).context("not an .npy file")?;
    let (element, endianness) = element_of(&found.dtype()).with_context(|| {
        format!("its dtype {} is no integer or float of up to 64 bits; convert it with astype", found.dtype().descr())
    })?;
    let header =
        Header { element, shape: found.shape().iter().map(|&size| usize::try_from(size)).collect::<Result<_, _>>()? };
    check_length(&header, reader.get_ref().metadata()?.len() - reader.stream_position()?, card)?;

    let mut bytes = Vec::with_capacity(header.bytes() as usize);
    reader.read_to_end(&mut bytes)?;
    let element_bytes = element.bytes() as usize;
    if endianness == Endianness::Big {
        bytes.chunks_mut(element_bytes).for_each(<[u8]>::reverse);
    }
    if found.order() == Order::Fortran {
        let rank = header.shape.len();
        let stored =
            ArrayD::from_shape_vec(Vec::from_iter(header.shape.iter().rev().copied().chain([element_bytes])), bytes)?;
        bytes = stored.permuted_axes(Vec::from_iter((0..rank).rev().chain([rank]))).iter().copied().collect();
    }
    Ok(Array { header, bytes })
}

fn element_of(dtype: &DType) -> Option<(Element, Endianness)> {
    let DType::Plain(name) = dtype else { return None };
    let code = format!("{}{}", name.type_char().to_str(), name.size_field());
    // A bool is a byte that is 0 or 1.
    let code = if code == "b1" { "u1" } else { &code };
    Some((Element::ALL.into_iter().find(|&element| type_code(element) == code)?, name.endianness()))
}

pub fn write(mut writer: impl Write, header: &Header, bytes: &[u8]) -> Result<()> {
    let byte_order = if header.element.bytes() == 1 { '|' } else { '<' };
    let name: TypeStr = format!("{byte_order}{}", type_code(header.element)).parse()?;
    let shape: Vec<_> = header.shape.iter().map(|&size| size as u64).collect();
    WriteOptions::new_header_only().dtype(DType::Plain(name)).shape(&shape).writer(&mut writer).write_header_only()?;
    Ok(writer.write_all(bytes)?)
}
