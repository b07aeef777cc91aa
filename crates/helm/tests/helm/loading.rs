//! Archives and links.

use std::fs;

use bowline_helm::{Chart, read_archive};
use bowline_manifest::{Link, TreePath};
use bowline_testbed::scratch_folder;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::{CHART_YAML, agree, assert_fails, helm, load, tree, with_file, write_to};

/// The names are written as they are, which the tar crate would refuse for some.
fn archive(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, *content).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

#[test]
fn what_helm_packages_renders_as_a_subchart() {
    let folder = scratch_folder();
    write_to(folder.path(), &tree(include_str!("charts/manifests.txt")));
    assert!(helm(folder.path()).args(["package", "."]).output().unwrap().status.success());
    let package = fs::read(folder.path().join("app-1.0.0.tgz")).unwrap();
    assert_eq!(Chart::from_archive(&package).unwrap().templates().len(), 4);
    for length in [0, 20, package.len() / 2, package.len() - 4] {
        assert_fails(Chart::from_archive(&package[..length]), "the chart", "archive");
    }
    assert!(agree(&with_file(&tree(""), "charts/app-1.0.0.tgz", package), &[]));
}

#[test]
fn an_archive_stays_in_its_directory_and_within_limits() {
    let definition = ("app/Chart.yaml", CHART_YAML.as_bytes());
    let names: Vec<_> = read_archive(&archive(&[("app\\a\\b", b""), ("app/./c", b"")])).unwrap();
    assert_eq!(names.iter().map(|file| &file.name).collect::<Vec<_>>(), ["a/b", "c"]);
    for name in ["Chart.yaml", "app/../../a", "app//etc/a"] {
        assert_fails(read_archive(&archive(&[definition, (name, b"")])), "", "outside the chart's directory");
    }
    assert_fails(read_archive(&archive(&[("app/big", &vec![0; (5 << 20) + 1])])), "app/big: ", "limit of 5 MiB");

    let heavy = archive(&[definition, ("app/big", &vec![0; 5 << 20])]);
    let many =
        (0..21).fold(tree(""), |chart, number| with_file(&chart, &format!("charts/{number}.tgz"), heavy.clone()));
    assert_fails(load(&many), "charts/", "limit of 100 MiB");
    let nested = (0..22).fold(archive(&[definition]), |inner, _| archive(&[definition, ("app/charts/a.tgz", &inner)]));
    assert_fails(Chart::from_archive(&nested), "charts/a.tgz/charts/", "nested deeper");
}

#[test]
fn links_are_followed_but_not_for_ever() {
    let link = |name, target: &'static str| (TreePath::parse(name).unwrap(), Link::Symbolic(target.into()));
    let files = tree(&format!("-- app/Chart.yaml --\n{CHART_YAML}-- shared/a.yaml --\n"));
    let app = TreePath::parse("app").unwrap();
    let chart = Chart::load(&files.clone().with_links([link("app/templates", "../shared")]), &app).unwrap();
    assert_eq!(chart.templates()[0].name, "templates/a.yaml");
    assert_fails(Chart::load(&files.with_links([link("app/again", ".")]), &app), "again/again/", "symbolic link");
}
