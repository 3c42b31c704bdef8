import type { ComponentChildren } from 'preact';
import type { Rate } from '../eval/stats/rate.ts';

const [WIDTH, HEIGHT] = [360, 200];
const [LEFT, RIGHT, TOP, BOTTOM_MARGIN] = [52, WIDTH - 24, 18, 28];
const SHAPES = [
  'M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0',
  'M-4-4h8v8h-8z',
  'M0-5.5l5 9h-10z',
  'M0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z',
  'M0 5.5l5-9h-10z',
  'M-2-5h4v3h3v4h-3v3h-4v-3h-3v-4h3z',
];
const COLOR_COUNT = 5;

/** Convert a fraction of the axis to an SVG coordinate. */
export const scaleX = (fraction: number): number => LEFT + fraction * (RIGHT - LEFT);
export const scaleY = (fraction: number, height = HEIGHT): number =>
  TOP + (1 - fraction) * (height - BOTTOM_MARGIN - TOP);

/** A series has a shape and a color. Their counts differ, so combinations rarely repeat. */
export const getSeriesClass = (series: number): string => `series-${series % COLOR_COUNT}`;
const getShapePath = (series: number): string => SHAPES[series % SHAPES.length] as string;

type Tick = { position: number; text: string };

/** The y axis is a rate from 0 to 100%. */
export function Chart(props: { title: string; ticks: Tick[]; height?: number; children: ComponentChildren }) {
  const { height = HEIGHT } = props;
  const gridLines = height < HEIGHT ? [0, 0.5, 1] : [0, 0.25, 0.5, 0.75, 1];
  return (
    <figure>
      <figcaption>{props.title}</figcaption>
      <svg
        viewBox={`0 0 ${WIDTH} ${height}`}
        role="img"
        aria-label={`${props.title}. The table has the same values.`}
      >
        {gridLines.map((fraction) => (
          <g key={fraction}>
            <line
              class="grid"
              x1={LEFT - 12}
              x2={RIGHT + 12}
              y1={scaleY(fraction, height)}
              y2={scaleY(fraction, height)}
            />
            <text x={LEFT - 17} y={scaleY(fraction, height) + 4} text-anchor="end">
              {fraction * 100}%
            </text>
          </g>
        ))}
        {props.ticks.map(({ position, text }) => (
          <text key={position} x={scaleX(position)} y={height - 8} text-anchor="middle">
            {text}
          </text>
        ))}
        {props.children}
      </svg>
    </figure>
  );
}

type PointProps = {
  position: number;
  rate: Rate;
  series: number;
  label: string;
  height?: number;
  onClick?(): void;
};

export function Point({ position, rate, series, label, height, onClick }: PointProps) {
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the table beside the chart has an equivalent button
    <g class={`point ${getSeriesClass(series)} ${onClick ? 'clickable' : ''}`} onClick={onClick}>
      <title>{label}</title>
      <line
        x1={scaleX(position)}
        x2={scaleX(position)}
        y1={scaleY(rate.low, height)}
        y2={scaleY(rate.high, height)}
      />
      <path
        d={getShapePath(series)}
        transform={`translate(${scaleX(position)} ${scaleY(rate.rate, height)})`}
      />
    </g>
  );
}

export function LegendMarker({ series }: { series: number }) {
  return (
    <svg class={`key point ${getSeriesClass(series)}`} viewBox="-7 -7 14 14" aria-hidden="true">
      <path d={getShapePath(series)} />
    </svg>
  );
}
