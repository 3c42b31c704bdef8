import { type ComponentChildren, type ComponentType, createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { JudgedStatement } from '../eval/checks/judged.ts';
import type { Judgement, Transcript } from '../eval/report/page-data.ts';

export interface FrameProps {
  title: string;
  subtitle: string;
  /** The links to the report's sections. */
  navigation: ComponentChildren;
  children: ComponentChildren;
}

export interface ReviewControlsProps {
  judgement: Judgement;
  statement: JudgedStatement;
  /** Call it before saving: a review can reorder the trials, and the viewer must stay on this one. */
  pinTrial(): void;
}

/** What the report's components need from the page that contains them: the static report or the workbench. */
export interface ReportHost {
  Frame: ComponentType<FrameProps>;
  /** `index` is a `TrialRow.transcriptIndex`. An open transcript is loaded again when this function changes. */
  loadTranscript(index: number): Promise<Transcript>;
  /** Absent in a static report, which is read-only. */
  ReviewControls?: ComponentType<ReviewControlsProps>;
}

export const HostContext = createContext<ReportHost | undefined>(undefined);

export function useHost(): ReportHost {
  return useContext(HostContext) as ReportHost;
}
