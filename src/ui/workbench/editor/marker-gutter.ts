import { type Extension, RangeSet } from '@codemirror/state';
import { Decoration, EditorView, GutterMarker, gutter, ViewPlugin } from '@codemirror/view';
import { render } from 'preact';
import type { LineGutter, LineMarker } from './types.ts';

class ComponentMarker extends GutterMarker {
  readonly marker: LineMarker;

  constructor(marker: LineMarker) {
    super();
    this.marker = marker;
  }

  override eq(other: ComponentMarker): boolean {
    return other.marker.key === this.marker.key;
  }

  override toDOM(): Node {
    const element = document.createElement('div');
    render(this.marker.content, element);
    return element;
  }

  override destroy(element: Node): void {
    render(null, element as HTMLElement);
  }
}

/** CodeMirror hides all gutters from assistive technology, but this one has links. */
const exposeGutter = ViewPlugin.define((view) => {
  view.requestMeasure({
    read: () => undefined,
    write() {
      view.dom.querySelector('.cm-gutters')?.removeAttribute('aria-hidden');
      for (const element of view.dom.querySelectorAll('.cm-gutter:not(.marker-gutter)'))
        element.setAttribute('aria-hidden', 'true');
    },
  });
  return {};
});

export function createMarkerGutter({ markers }: LineGutter): Extension {
  const listPositions = ({ state: { doc } }: EditorView) =>
    markers.flatMap((marker) =>
      marker.line <= doc.lines ? { marker, from: doc.line(marker.line).from } : [],
    );
  return [
    gutter({
      class: 'marker-gutter',
      markers: (view) =>
        RangeSet.of(
          listPositions(view).map(({ marker, from }) => new ComponentMarker(marker).range(from)),
          true,
        ),
    }),
    EditorView.decorations.of((view) =>
      Decoration.set(
        listPositions(view).map(({ marker, from }) =>
          Decoration.line({ class: marker.lineClass }).range(from),
        ),
        true,
      ),
    ),
    exposeGutter,
  ];
}
